"""The available graphs: the lessons, and those on the command line. None is imported here."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from agentsteps.base.errors import ExplainedError
from agentsteps.lesson import catalog


@dataclass(frozen=True)
class Source:
    name: str  # stored in each thread, to identify its graph
    title: str
    file: str
    attribute: str = "build_graph"
    folders: tuple[str, ...] = ()  # a project's folders for sys.path


def lesson_sources() -> list[Source]:
    sources = []
    for lesson in catalog.lessons():
        if re.search(rb"^(async )?def build_graph\(", lesson.path.read_bytes(), re.MULTILINE):
            try:
                title = lesson.title
            except SyntaxError:  # reported when the lesson is picked
                title = lesson.path.name
            sources.append(Source(lesson.name, title, str(lesson.path)))
    return sources


def own_sources(target: str) -> tuple[list[Source], dict[str, str]]:
    """The graphs of FILE.py:NAME or of a langgraph.json, and the variables that it sets."""
    path = Path(target).expanduser().resolve()
    if path.is_dir() or path.suffix == ".json":
        return _project(path / "langgraph.json" if path.is_dir() else path)
    return [_source(target, Path.cwd())], {}


def _project(path: Path) -> tuple[list[Source], dict[str, str]]:
    try:
        project = json.loads(path.read_bytes())
        roots = [path.parent / name for name in (".", *project.get("dependencies", ()))]
        folders = tuple(str(f.resolve()) for r in roots for f in (r, r / "src") if f.is_dir())
        sources = [
            _source(place["path"] if isinstance(place, dict) else place, path.parent, name, folders)
            for name, place in project["graphs"].items()
        ]
        if not sources:
            raise KeyError("graphs")
        env = project.get("env", ".env")
        if isinstance(env, dict):
            return sources, {name: str(value) for name, value in env.items()}
        file = path.parent / env
        return sources, {"AGENTSTEPS_ENV_FILE": str(file)} if file.is_file() else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ExplainedError(
            f"Cannot read {path} ({type(error).__name__}: {error}). It should hold JSON such as "
            '{"graphs": {"agent": "./agent.py:graph"}}.'
        ) from None


def _source(target: str, base: Path, title: str = "", folders: tuple[str, ...] = ()) -> Source:
    file, _, attribute = target.rpartition(":")
    if not file or not attribute.isidentifier():  # the only colon may be a drive letter's
        file, attribute = target, "build_graph"
    module = file.replace(".", "/")  # a project may write package.module:NAME
    places = [base / Path(file).expanduser()]
    places += [Path(f, module + end) for f in folders for end in (".py", "/__init__.py")]
    path = next((p.resolve() for p in places if p.suffix == ".py" and p.is_file()), None)
    if path is None:
        raise ExplainedError(
            f"There is no Python file at {places[0]}. Name a graph as in my_agent.py:build_graph."
        )
    title = title or f"Your own graph, {attribute}"
    return Source(f"{path}:{attribute}", title, str(path), attribute, folders)


def stamp(file: str) -> list[int] | None:
    """A file's modification time and size, which change when it is saved."""
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_size]
