"""LangChain's callbacks, turned into the events of docs/event-protocol.md."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langgraph.constants import START, TAG_NOSTREAM
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel

Event = dict[str, Any]

# A list of what may be shown, because a model's other parameters can hold keys.
SHOWN_OPTIONS = ("tools", "tool_choice", "response_format", "stop", "temperature", "max_tokens")
SENT_FIELDS = ("id", "name", "tool_calls", "invalid_tool_calls", "tool_call_id", "status")


def plain(value: Any) -> Any:
    """Any value, as JSON that a browser reads back unchanged."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, BaseMessage):
        return plain_message(value, (*SENT_FIELDS, "artifact"))
    if isinstance(value, BaseModel):
        return plain(dict(value))
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    exact_number = (isinstance(value, int) and abs(value) <= 2**53) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if exact_number else str(value)


def plain_message(message: BaseMessage, names: tuple[str, ...]) -> dict[str, Any]:
    held = vars(message)
    shown = {name: plain(held[name]) for name in names if held.get(name) is not None}
    role = message.type.removesuffix("MessageChunk").lower()
    return {"role": role, "text": str(message.text), **shown}


class Recorder(BaseCallbackHandler):
    """Reports each node, model call, tool call and routing decision of one run.

    It is also the brake. Python cannot kill the thread that a plain `def` node runs in, but every
    token passes through here, so raising here ends the model call that produced it.
    """

    run_inline = True  # keeps the events in order

    def __init__(self, graph: CompiledStateGraph, send: Callable[[Event], Any]) -> None:
        self.branches = graph.builder.branches
        for branch in (b for of_node in self.branches.values() for b in of_node.values()):
            if hasattr(branch.path, "trace"):  # create_agent hides its routing from callbacks
                branch.path.trace = True
        self.send = send
        self.stopped = False
        self.began = time.perf_counter()
        self.root: UUID | None = None
        self.nodes: dict[UUID, str] = {}  # the name of each node's run
        self.node_of: dict[UUID, UUID] = {}  # for any run, the node's run that it is part of
        self.routes: dict[UUID, tuple[str, Mapping]] = {}
        self.open: set[UUID] = set()
        self.speaking: dict[UUID, UUID | None] = {}  # open model calls to stream, and their parents

    def event(self, type: str, **content: Any) -> Event:
        at = round((time.perf_counter() - self.began) * 1000, 1)
        return {"type": type, "at": at, **content}

    def _brake(self) -> None:
        if self.stopped:
            raise asyncio.CancelledError  # no Exception, so retries and tool handlers let it by

    def _enter(self, run_id: UUID, parent: UUID | None) -> None:
        self._brake()
        if parent in self.node_of:
            self.node_of[run_id] = self.node_of[parent]

    def _start(self, type: str, run_id: UUID, **content: Any) -> None:
        self.open.add(run_id)
        self.send(self.event(type, id=str(run_id), **content))

    def _finish(self, run_id: UUID, status: str = "done", **content: Any) -> None:
        if run_id in self.open and not self.stopped:
            self.open.remove(run_id)
            self.speaking.pop(run_id, None)
            self.send(self.event("finish", id=str(run_id), status=status, **plain(content)))

    def _route(self, run_id: UUID, name: str, choice: Any, path_map: Mapping) -> None:
        choices = choice if isinstance(choice, list | tuple) else [choice]
        to = [c.node if isinstance(c, Send) else path_map.get(c, c) for c in choices]
        said = [f"Send({c.node})" if isinstance(c, Send) else c for c in choices]
        source = self.nodes[self.node_of[run_id]]
        self.send(self.event("route", name=name, source=source, choice=plain(said), to=plain(to)))

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **run: Any
    ) -> None:
        self._enter(run_id, parent_run_id)
        if self.root is None:
            self.root = run_id
        elif parent_run_id == self.root:
            name, step = run["metadata"]["langgraph_node"], run["metadata"]["langgraph_step"]
            self.nodes[run_id], self.node_of[run_id] = name, run_id
            if name != START:
                self._start("node", run_id, name=name, step=step)
        elif parent_run_id in self.nodes and "seq:step:1" not in run["tags"]:
            # LangGraph runs a node's routing functions inside that node, after its body.
            for name, branch in self.branches.get(self.nodes[parent_run_id], {}).items():
                if branch.path.name == run.get("name"):
                    self.routes[run_id] = (name, branch.ends or {})

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if run_id in self.routes:
            name, path_map = self.routes.pop(run_id)
            self._route(run_id, name, outputs, path_map)
        elif run_id in self.nodes:
            results = outputs if isinstance(outputs, list) else [outputs]
            for result in results:
                if isinstance(result, Command) and result.goto:
                    self._route(run_id, "Command", result.goto, {})
            updates = [r.update if isinstance(r, Command) else r for r in results]
            self._finish(run_id, output=updates[0] if len(updates) == 1 else updates)

    def on_chat_model_start(
        self,
        serialized: Any,
        messages: Any,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **run: Any,
    ) -> None:
        self._enter(run_id, parent_run_id)
        if TAG_NOSTREAM not in (run.get("tags") or []):
            self.speaking[run_id] = parent_run_id
        else:
            # A model that is called in silence by another, as by step 6's citation check, is the
            # real one. It takes over the wrapper's card, so that one call is not counted twice.
            wrappers = [r for r, parent in self.speaking.copy().items() if parent == parent_run_id]
            run_id = wrappers[0] if len(wrappers) == 1 else run_id
        given = run.get("invocation_params") or {}
        self._start(
            "model",
            run_id,
            node=plain(self.node_of.get(run_id)),
            name=(run.get("metadata") or {}).get("ls_model_name") or given.get("_type", "model"),
            messages=[plain_message(message, SENT_FIELDS) for message in messages[0]],
            options={key: plain(given[key]) for key in SHOWN_OPTIONS if given.get(key) is not None},
        )

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> None:
        self._brake()
        if chunk is not None and chunk.text and run_id in self.speaking:
            self.send(self.event("token", id=str(run_id), text=str(chunk.text)))

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        if run_id in self.open:
            reply = response.generations[0][0].message
            self._finish(run_id, output=reply, usage=getattr(reply, "usage_metadata", None))

    def on_tool_start(
        self,
        serialized: Any,
        input_str: str,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **run: Any,
    ) -> None:
        self._enter(run_id, parent_run_id)
        self._start(
            "tool",
            run_id,
            node=plain(self.node_of.get(run_id)),
            name=serialized["name"],
            call_id=run.get("tool_call_id"),
            args=input_str if run.get("inputs") is None else plain(run["inputs"]),
        )

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        failed = getattr(output, "status", None) == "error"
        self._finish(run_id, "error" if failed else "done", output=output)

    def on_retriever_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **run: Any
    ) -> None:
        self._enter(run_id, parent_run_id)

    def _fail(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if isinstance(error, GraphInterrupt):
            self._finish(run_id, "waiting")
        elif isinstance(error, ParentCommand):
            self._finish(run_id)
        elif isinstance(error, Exception):  # only its type: the text can quote a key
            self._finish(run_id, "error", error=type(error).__name__)

    on_chain_error = on_llm_error = on_tool_error = _fail
