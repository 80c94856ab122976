"""Finding and loading lessons, in a checkout or in an installed package."""

import ast
import importlib.util
import sys
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from types import ModuleType

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import CHECKOUT, PACKAGE
from agentsteps.base.shell import command

ROOT = CHECKOUT or PACKAGE / "course"
TRACKS = {
    "Agents that remember": "memory prebuilt_agent long_term_memory long_chats",
    "Graphs of your own": "state_schemas router workflow map_reduce planning multi_agent",
    "More tools": "text_react web_search sql_agent mcp_tools",
    "Ready for real users": "failures model_costs approval prompt_injection evaluation",
}
EXTRAS_IN_ORDER = {name: track for track, names in TRACKS.items() for name in names.split()}


@dataclass(frozen=True)
class Lesson:
    name: str  # "1" to "6", or the name of an extra
    path: Path

    @cached_property
    def docstring(self) -> str:
        return ast.get_docstring(ast.parse(self.path.read_bytes())) or self.path.name

    @property
    def title(self) -> str:
        return self.docstring.splitlines()[0]

    @property
    def track(self) -> str:
        return "The six steps" if self.name.isdigit() else EXTRAS_IN_ORDER.get(self.name, "Others")


def steps() -> list[Lesson]:
    return [Lesson(path.name[4], path) for path in sorted(ROOT.glob("step[1-6]_*.py"))]


def lessons() -> list[Lesson]:
    """The steps, then the extras, in reading order."""
    extras = {path.stem: path for path in sorted(ROOT.glob("extras/[!_]*.py"))}
    names = dict.fromkeys([*EXTRAS_IN_ORDER, *extras])
    return steps() + [Lesson(name, extras[name]) for name in names if name in extras]


def find(name: str) -> Lesson:
    """Accepts 5, step5, step5_react_agent.py, memory or extras/memory.py."""
    wanted = Path(name).stem.lower().replace("-", "_")
    for lesson in lessons():
        if wanted in (lesson.name, f"step{lesson.name}", lesson.path.stem):
            return lesson
    close = get_close_matches(wanted, [lesson.name for lesson in lessons()], n=1)
    advice = f"Did you mean {close[0]}?" if close else f"List them with: {command('list')}"
    raise ExplainedError(f"There is no lesson called {name!r}. {advice}")


def load(path: Path) -> ModuleType:
    """Import a Python file, which may itself import its neighbours and the steps."""
    path = path.resolve()
    loaded = sys.modules.get(path.stem)
    if loaded and getattr(loaded, "__file__", None) == str(path):
        return loaded
    sys.path += [str(folder) for folder in (path.parent, ROOT) if str(folder) not in sys.path]
    name = f"lesson_{path.stem}" if loaded else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ExplainedError(f"{path} is not a Python file. Name one that ends in .py.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
