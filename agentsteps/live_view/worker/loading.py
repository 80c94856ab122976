"""Loads a graph from its file, and gives it the server's checkpointer and store."""

import asyncio
import importlib
import inspect
import re
import sys
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from agentsteps.base.settings import load_settings
from agentsteps.base.terminal import announce, err
from agentsteps.lesson import catalog
from agentsteps.live_view.checkpoints import Checkpoints
from agentsteps.live_view.database import Database, open_database
from agentsteps.live_view.sources import Source
from agentsteps.live_view.worker.shape import defaults


@dataclass(frozen=True)
class Built:
    graph: Pregel
    database: Database
    questions: list[Any]
    docs: Path | None  # the learner's documents, if this graph searches them
    own_model: bool

    def config(self, thread: str, context: dict | None = None, **more: str) -> RunnableConfig:
        if context is not None:
            context = defaults(self.graph.context_schema) | context
        return _config(self.database, thread, context, **more)


def _config(database: Database, thread: str, context: dict | None, **more: str) -> RunnableConfig:
    # Older graphs read the context from here, rather than from `runtime.context`.
    thread_id = Checkpoints(database, thread).thread_id
    return {"configurable": {**(context or {}), "thread_id": thread_id, **more}}


class Loader:
    def __init__(self, url: str | None, docs: str | None) -> None:
        self.database = open_database(url)
        self.docs = Path(docs) if docs else None
        self.built: dict[str, Built] = {}
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.contexts = AsyncExitStack()  # factories' context managers, never closed

    async def build(self, source: Source, job: dict[str, Any]) -> Built:
        """The graph is cached. But a factory that takes `config` is called for every job."""
        async with self.locks[source.name]:
            if source.name in self.built:
                return self.built[source.name]
            settings = load_settings()  # which exports .env, for the graph's own clients
            with err.capture():  # the server has printed it, so chat_model() need not
                announce(settings.banner)
            module = await asyncio.to_thread(_import, source)
            if not hasattr(module, source.attribute):
                raise ExplainedError(
                    f"{Path(source.file).name} defines no {source.attribute}. After the colon, "
                    "name a compiled graph, or a function that returns one."
                )
            graph, arguments = getattr(module, source.attribute), {}
            if callable(graph):
                arguments = await asyncio.to_thread(self._arguments, graph, source, module, job)
                graph = await self._call(graph, arguments)
            docs = self.docs if "retriever" in arguments else None
            own_model = "model" not in arguments and not hasattr(module, "chat_model")
            built = Built(
                self._attach(graph, source),
                self.database,
                _questions_about(docs) if docs else list(getattr(module, "QUESTIONS", ())),
                docs,
                own_model,
            )
            if "config" not in arguments:
                self.built[source.name] = built
            return built

    def _arguments(self, factory: Any, source: Source, module: ModuleType, job: dict) -> dict:
        makers: dict[str, Any] = {
            "model": chat_model,
            "checkpointer": lambda: self.database.checkpointer,
            "store": lambda: self.database.store,
            "config": lambda: _config(self.database, job.get("thread", ""), job.get("context")),
        }
        if self.docs and hasattr(module, "build_retriever"):
            makers["retriever"] = lambda: module.build_retriever(self.docs)
        signature = inspect.signature(factory)
        arguments = {name: make() for name, make in makers.items() if name in signature.parameters}
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise ExplainedError(
                f"Cannot call {source.attribute}: {error}. The live view passes the parameters "
                "named model, checkpointer, store and config; give any other a default."
            ) from None
        return arguments

    async def _call(self, factory: Any, arguments: dict[str, Any]) -> Any:
        made = await asyncio.to_thread(factory, **arguments)
        if isinstance(made, AbstractAsyncContextManager):
            return await self.contexts.enter_async_context(made)
        if isinstance(made, AbstractContextManager):
            return self.contexts.enter_context(made)
        return await made if inspect.isawaitable(made) else made

    def _attach(self, graph: Any, source: Source) -> Pregel:
        if isinstance(graph, StateGraph):
            graph = graph.compile()
        if not isinstance(graph, Pregel):
            raise ExplainedError(
                f"{source.attribute} gives a {type(graph).__name__}, not a graph. Name a "
                "StateGraph, an @entrypoint, or a function that returns one."
            )
        # A store of the graph's own may hold data or an index, so it stays.
        store = self.database.store if graph.store is None else graph.store
        return graph.copy({"checkpointer": self.database.checkpointer, "store": store})


def _import(source: Source) -> ModuleType:
    path = Path(source.file)
    sys.path[:0] = [folder for folder in source.folders if folder not in sys.path]
    root = path.parent
    if re.search(rb"^\s*from \.", path.read_bytes(), re.MULTILINE):
        root = root.parent  # a package needs no __init__.py
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    sys.path += [str(f) for f in (path.parent, Path.cwd()) if str(f) not in sys.path]
    if root == path.parent:
        return catalog.load(path)
    if str(root) not in sys.path[:1]:
        sys.path.insert(0, str(root))
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    return importlib.import_module(name.removesuffix(".__init__"))


def _questions_about(docs: Path) -> list[str]:
    paths = sorted(docs.iterdir()) if docs.is_dir() else [docs]
    names = [path.stem for path in paths if not path.name.startswith((".", "_", "~"))]
    return [f"What do my documents say about {re.sub('[-_]', ' ', name)}?" for name in names[:3]]
