"""LangChain's callbacks, turned into the events of docs/event-protocol.md."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.constants import END, START, TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.pregel import Pregel
from langgraph.types import Command, Send

from agentsteps.live_view.worker.failures import defined_at, summarise
from agentsteps.live_view.worker.shape import subgraphs
from agentsteps.live_view.worker.stopping import Job
from agentsteps.live_view.worker.values import plain, plain_message, plain_options


@dataclass
class Node:
    """One run of a node."""

    id: str
    namespace: str
    path: tuple[str, ...]  # the subgraphs that it is in, then its name
    step: int  # of the outermost graph
    parent: Node | None
    builder: Any  # its graph's StateGraph, if known
    where: dict | None  # the function that is running: the node's, or its conditional edge's
    handed_off: bool = False  # a node inside it returned Command(graph=Command.PARENT)


def builders(graph: Pregel, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    found = {path: getattr(graph, "builder", None)}
    for name, inner in subgraphs(graph).items():
        found |= builders(inner, (*path, name))
    return found


class Recorder(BaseCallbackHandler):
    """Reports each node, model call, tool call and routing decision of one run.

    It also stops the run: every token passes through here, so raising here ends a model call.
    """

    run_inline = True  # keeps the events in order

    def __init__(self, graph: Pregel, job: Job) -> None:
        self.job = job
        self.builders = builders(graph)
        for builder in filter(None, self.builders.values()):
            for branch in (b for of_node in builder.branches.values() for b in of_node.values()):
                if hasattr(branch.path, "trace"):  # create_agent hides its routing from callbacks
                    branch.path.trace = True
        self.loop_thread = threading.get_ident()
        self.numbers = count(1)
        self.nodes: dict[UUID, Node] = {}
        self.node_of: dict[UUID | None, Node] = {}  # for any run, the node that it is part of
        self.routes: dict[UUID, tuple[str, Mapping | None]] = {}
        self.open: dict[UUID, str] = {}  # the id of each event that has no `finish` yet
        self.tools: set[UUID] = set()  # those that are tool calls
        self.nostream: set[UUID] = set()
        self.failed: Node | None = None  # the first node to raise

    def _enter(self, run_id: UUID, parent: UUID | None) -> Node | None:
        self.job.raise_if_stopped()
        if node := self.node_of.get(parent):
            self.node_of[run_id] = node
        return node

    def _start(self, type: str, run_id: UUID, **content: Any) -> None:
        id = self.open[run_id] = str(next(self.numbers))
        self.job.report({"type": type, "id": id, **content})

    def _finish(self, run_id: UUID, status: str = "done", **content: Any) -> None:
        id = self.open.pop(run_id, None)
        if id and not self.job.stopped:
            given = {name: plain(value) for name, value in content.items() if value is not None}
            self.job.report({"type": "finish", "id": id, "status": status, **given})
        self.job.model_threads.pop(run_id, None)
        self.tools.discard(run_id)

    def _route(self, node: Node, name: str, choice: Any, path_map: Mapping | None = None) -> None:
        choices = choice if isinstance(choice, list | tuple) else [choice]
        to, problems = [], []
        for one in choices:
            target = one.node if isinstance(one, Send) else one
            if path_map and not isinstance(one, Send):
                target = next((path_map[key] for key in path_map if key == one), None)
            if path_map and target is None:
                problems.append(f"{one!r} is not in the path map, which has {list(path_map)}.")
            elif node.builder and target not in (END, *node.builder.nodes):
                problems.append(f"There is no node {target!r}, so LangGraph does not go there.")
            else:
                to.append(target)
        shown = [f"Send({one.node})" if isinstance(one, Send) else one for one in choices]
        event: dict[str, Any] = {"type": "route", "name": name, "source": node.path[-1]}
        owner = node.id or (node.parent and node.parent.id)  # START has no event of its own
        event |= {"path": node.path, "node": owner, "choice": shown, "to": to}
        event |= {"warning": " ".join(problems), "where": node.where} if problems else {}
        self.job.report(plain(event))

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **run: Any
    ) -> None:
        outer = self._enter(run_id, parent_run_id)
        tags, metadata = run.get("tags") or [], run.get("metadata") or {}
        namespace = metadata.get("langgraph_checkpoint_ns")
        if namespace and namespace != (outer and outer.namespace):  # each task has its own
            name, inside = metadata["langgraph_node"], outer.path if outer else ()
            step = outer.step if outer else metadata["langgraph_step"]
            builder = self.builders.get(inside)
            if builder and name != START and name not in builder.nodes:
                builder = None  # the node called a different graph from the one found in it
            spec = builder and builder.nodes.get(name)
            where = spec and defined_at(spec.runnable)
            node = Node("", namespace, (*inside, name), step, outer, builder, where)
            self.nodes[run_id] = self.node_of[run_id] = node
            if name != START:
                parent = outer and outer.id
                self._start("node", run_id, name=name, step=step, path=node.path, node=parent)
                node.id = self.open[run_id]
        elif outer and outer.builder and parent_run_id in self.nodes and "seq:step:1" not in tags:
            # LangGraph runs a node's routing functions inside that node, after its body.
            for name, branch in outer.builder.branches.get(outer.path[-1], {}).items():
                if branch.path.name == run.get("name"):
                    self.routes[run_id] = (name, branch.ends)
                    outer.where = defined_at(branch.path) or outer.where

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if run_id in self.routes:
            name, path_map = self.routes.pop(run_id)
            self._route(self.node_of[run_id], name, outputs, path_map)
        elif run_id in self.nodes:
            self._returned(run_id, outputs)

    def _returned(self, run_id: UUID, outputs: Any) -> None:
        node = self.nodes[run_id]
        several = isinstance(outputs, list | tuple) and any(isinstance(o, Command) for o in outputs)
        results = outputs if several else [outputs]
        for result in results:
            if isinstance(result, Command) and result.goto:
                self._route(node, "Command", result.goto)
        updates = [r.update if isinstance(r, Command) else r for r in results]
        keys = [key for update in updates if isinstance(update, dict) for key in update]
        problem: dict[str, Any] = {}
        # A subgraph returns its private keys too, which is not a mistake.
        if node.builder and not self.builders.get(node.path):
            known = {*node.builder.channels, *node.builder.managed}
            if "__root__" not in known and (ignored := [k for k in keys if k not in known]):
                warning = f"The state has no {', '.join(map(repr, ignored))}, so it was ignored."
                problem = {"warning": warning, "where": node.where}
        self._finish(run_id, output=updates[0] if len(updates) == 1 else updates, **problem)

    def on_chat_model_start(
        self,
        serialized: Any,
        messages: Any,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **run: Any,
    ) -> None:
        node = self._enter(run_id, parent_run_id)
        if TAG_NOSTREAM in (run.get("tags") or []):
            self.nostream.add(run_id)
        if threading.get_ident() != self.loop_thread:
            self.job.model_threads[run_id] = threading.get_ident()
        given = run.get("invocation_params") or {}
        self._start(
            "model",
            run_id,
            node=node and node.id,
            name=(run.get("metadata") or {}).get("ls_model_name") or given.get("_type", "model"),
            messages=[plain_message(message) for message in messages[0]],
            options=plain_options(given),
        )

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> None:
        self.job.raise_if_stopped()
        if chunk is not None and chunk.text and run_id in self.open and run_id not in self.nostream:
            self.job.report({"type": "token", "id": self.open[run_id], "text": str(chunk.text)})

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
        node = self._enter(run_id, parent_run_id)
        self.tools.add(run_id)
        self._start(
            "tool",
            run_id,
            node=node and node.id,
            name=serialized["name"],
            call_id=run.get("tool_call_id"),
            args=input_str if run.get("inputs") is None else plain(run["inputs"]),
        )

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        failed = getattr(output, "status", None) == "error"
        shown = output.update if isinstance(output, Command) else output
        self._finish(run_id, "error" if failed else "done", output=shown)

    def on_retriever_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **run: Any
    ) -> None:
        self._enter(run_id, parent_run_id)

    def _fail(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        node = self.nodes.get(run_id)
        if isinstance(error, ParentCommand):  # a handoff, on its way to the parent graph
            command = error.args[0]
            if node and node.handed_off and command.goto:
                self._route(node, "Command.PARENT", command.goto)
            elif node and node.parent:
                node.parent.handed_off = True
            self._finish(run_id, output=command.update)
        elif isinstance(error, GraphBubbleUp):
            self._finish(run_id, "waiting")
        elif not isinstance(error, Exception | SystemExit):
            self._finish(run_id, "stopped")
        elif run_id in self.open or node:
            summary = summarise(error)
            if node:
                self.failed = self.failed or node
                node.where = summary["where"] = summary["where"] or node.where
            self._finish(run_id, "error", **summary)

    on_chain_error = on_llm_error = on_tool_error = _fail


class EditRecorder(Recorder):
    """Collects the events of a state edit, which runs these nodes' edges in order."""

    def __init__(self, graph: Pregel, nodes: Iterable[str]) -> None:
        self.events: list[dict] = []
        super().__init__(graph, Job(self.events.append))
        builder = self.builders[()]
        self.expected = [
            (Node("", "", (node,), 0, None, builder, defined_at(branch.path)), name, branch)
            for node in nodes
            for name, branch in builder.branches.get(node, {}).items()
        ]

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **run: Any
    ) -> None:
        if self.expected and not self.routes and self.expected[0][2].path.name == run.get("name"):
            self.node_of[run_id], name, branch = self.expected.pop(0)
            self.routes[run_id] = (name, branch.ends)
