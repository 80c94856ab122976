"""What the lessons share: the model, the printing and the command line.

The names load on first use, so that `agentsteps --help` does not wait for LangChain.
"""

import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentsteps.lesson.display import heading, insight, show, show_piece, show_run, show_stream
    from agentsteps.lesson.runner import command_line, run_lesson
    from agentsteps.models import chat_model, embedding_model, prepare_model

__all__ = [
    "chat_model",
    "command_line",
    "embedding_model",
    "heading",
    "insight",
    "prepare_model",
    "run_lesson",
    "show",
    "show_piece",
    "show_run",
    "show_stream",
]
_MODULES = {
    "chat_model": "models",
    "embedding_model": "models",
    "prepare_model": "models",
    "command_line": "lesson.runner",
    "run_lesson": "lesson.runner",
}


def quiet_ctrl_c(kind: type[BaseException], *details: Any) -> None:
    """A `sys.excepthook` for the slow imports, which come before main() can handle Ctrl-C."""
    if issubclass(kind, KeyboardInterrupt):
        print("\nStopped.", file=sys.stderr)
    else:
        sys.__excepthook__(kind, *details)


# Only for a lesson run as a script. Other programs that import agentsteps are not changed.
if Path(sys.argv[0]).resolve().is_relative_to(Path(__file__).resolve().parents[1]):
    sys.excepthook = quiet_ctrl_c
    gc.set_threshold(50_000)  # the imports make many objects and little garbage


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'agentsteps' has no attribute {name!r}")
    return getattr(import_module(f"agentsteps.{_MODULES.get(name, 'lesson.display')}"), name)
