"""What the lessons share: the model, the printing and the command line.

The names load on first use, so that `agentsteps --help` does not wait for LangChain.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentsteps.lesson.display import heading, insight, show, show_run, show_stream
    from agentsteps.lesson.runner import run_lesson
    from agentsteps.models import chat_model, embedding_model, prepare_model

__all__ = [
    "chat_model",
    "embedding_model",
    "heading",
    "insight",
    "prepare_model",
    "run_lesson",
    "show",
    "show_run",
    "show_stream",
]
_HOMES = {
    "chat_model": "models",
    "embedding_model": "models",
    "prepare_model": "models",
    "run_lesson": "lesson.runner",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'agentsteps' has no attribute {name!r}")
    return getattr(import_module(f"agentsteps.{_HOMES.get(name, 'lesson.display')}"), name)
