"""The graphs on offer: the lessons' own, and one that the learner named on the command line."""

import inspect
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from agentsteps.lesson import catalog


@dataclass(frozen=True)
class Source:
    name: str  # what threads remember their graph by
    title: str
    path: Path
    attribute: str = "build_graph"


@dataclass(frozen=True)
class Built:
    graph: CompiledStateGraph
    questions: tuple[str, ...]
    own_model: bool


def lesson_sources() -> list[Source]:
    """Found by reading, not importing, so that one broken lesson cannot hide the others."""
    sources = []
    for lesson in catalog.lessons():
        if re.search(rb"^def build_graph\(", lesson.path.read_bytes(), re.MULTILINE):
            try:
                title = lesson.title
            except SyntaxError:  # reported when the lesson is picked
                title = lesson.path.name
            sources.append(Source(lesson.name, title, lesson.path))
    return sources


def own_source(target: str) -> Source:
    file, _, attribute = target.rpartition(":")
    if not file or not attribute.isidentifier():  # the only colon may be a drive letter's
        file, attribute = target, "build_graph"
    path = Path(file).expanduser().resolve()
    if not path.is_file() or path.suffix != ".py":
        raise ExplainedError(
            f"There is no Python file at {path}. Name a graph as in my_agent.py:build_graph."
        )
    return Source(f"{path}:{attribute}", f"Your own graph, {attribute}", path, attribute)


class Graphs:
    """Builds each graph on first use. A request can pick a source, but never add one."""

    def __init__(
        self, sources: list[Source], checkpointer: BaseCheckpointSaver, docs: Path | None = None
    ) -> None:
        self.sources = {source.name: source for source in sources}
        self.checkpointer = checkpointer
        self.docs = docs
        self.built: dict[str, Built] = {}
        self.lock = threading.Lock()

    def get(self, name: str) -> Built:
        if name not in self.built:
            with self.lock:
                if name not in self.built:
                    self.built[name] = self._build(self.sources[name])
        return self.built[name]

    def _build(self, source: Source) -> Built:
        module = catalog.load(source.path)
        label = f"{source.path.name}:{source.attribute}"
        if not hasattr(module, source.attribute):
            raise ExplainedError(
                f"{source.path.name} defines no {source.attribute}. After the colon, name a "
                "compiled graph, or a function that returns one."
            )
        graph = getattr(module, source.attribute)
        arguments: dict[str, Any] = {}
        if callable(graph):
            signature = inspect.signature(graph)
            if "model" in signature.parameters:
                arguments["model"] = chat_model()
            if "checkpointer" in signature.parameters:
                arguments["checkpointer"] = self.checkpointer
            takes_documents = "retriever" in signature.parameters
            if self.docs and takes_documents and hasattr(module, "build_retriever"):
                arguments["retriever"] = module.build_retriever(self.docs)
            try:
                signature.bind(**arguments)
            except TypeError as error:
                raise ExplainedError(
                    f"Cannot call {label}: {error}. The live view passes the parameters named "
                    "model and checkpointer; give any other a default."
                ) from None
            graph = graph(**arguments)
        if isinstance(graph, StateGraph):
            graph = graph.compile()
        if not isinstance(graph, CompiledStateGraph):
            raise ExplainedError(
                f"{label} gives a {type(graph).__name__}, not a graph. "
                "Name a compiled StateGraph, or a function that returns one."
            )
        if "messages" not in graph.builder.schemas[graph.builder.input_schema]:
            raise ExplainedError(
                f"The state of {label} has no `messages`, so there is nothing to chat with. "
                "Build it on MessagesState."
            )
        return Built(
            graph.copy({"checkpointer": self.checkpointer}),
            tuple(getattr(module, "QUESTIONS", ())),
            own_model="model" not in arguments,
        )
