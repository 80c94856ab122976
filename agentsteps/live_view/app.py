"""The HTTP interface. docs/event-protocol.md describes it."""

import asyncio
import json
import mimetypes
import uuid
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any
from weakref import WeakValueDictionary

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi import Path as PathPart
from fastapi.exceptions import RequestValidationError
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi.staticfiles import StaticFiles
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import StateSnapshot
from pydantic import BaseModel, field_validator
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from agentsteps.base.terminal import printable
from agentsteps.live_view.events import plain
from agentsteps.live_view.graphs import Built, Graphs
from agentsteps.live_view.local_only import LocalOnly
from agentsteps.live_view.runs import Run, describe, outcome
from agentsteps.live_view.threads import Thread, Threads, config_for

MAX_MESSAGE_CHARACTERS = 20_000
MAX_BODY_BYTES = 1_000_000
BUSY = "This thread is still answering. Wait, or press Stop."

ThreadId = Annotated[str, PathPart(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class RunRequest(BaseModel, extra="forbid"):
    """A new message, or replies to interrupts by their ids, or neither, to carry on."""

    graph: str | None = None
    message: str | None = None
    resume: dict[str, Any] | None = None

    @field_validator("message")
    @classmethod
    def storable(cls, text: str | None) -> str | None:
        return text and text.encode(errors="replace").decode()  # JSON allows half an emoji


def reply(content: Any, status: int = 200) -> Response:
    # Not JSONResponse: ASCII JSON can carry any string that a model or a tool comes up with.
    return Response(json.dumps(content), status, media_type="application/json")


def check(request: RunRequest, thread: Thread, state: StateSnapshot) -> None:
    """Refuse a request that does not fit where the thread stands."""
    # After a Stop or a crash, an approved tool may already have run, so it is not offered again.
    waiting = {i.id for i in state.interrupts} if thread.status in ("waiting", "error") else set()
    if request.graph not in (None, thread.graph):
        raise HTTPException(409, "This thread belongs to another graph. Start a new thread.")
    if request.resume is not None:
        if request.message is not None:
            raise HTTPException(422, "Send a message or a resume, not both.")
        if not request.resume or not waiting.issuperset(request.resume):
            raise HTTPException(409, "That interrupt is not waiting for a reply. Reload the page.")
    elif waiting and thread.status == "waiting":
        raise HTTPException(409, "This thread is waiting for your decision. Give that first.")
    elif request.message is None:
        if not state.next:
            raise HTTPException(409, "This thread has nothing left to run. Send a message.")
    elif not request.message.strip():
        raise HTTPException(422, "The message is empty. Type a question.")
    elif len(request.message) > MAX_MESSAGE_CHARACTERS:
        raise HTTPException(
            413,
            f"The message has {len(request.message):,} characters, and the limit is "
            f"{MAX_MESSAGE_CHARACTERS:,}. Shorten it, or put the text in a file and use --docs.",
        )


def create_app(graphs: Graphs, threads: Threads, default: str, banner: str) -> FastAPI:
    app = FastAPI(openapi_url=None)  # FastAPI's own documentation pages load from a CDN
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(LocalOnly)
    running: dict[str, Run] = {}
    app.state.running = running
    locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return reply({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)

    def build(name: str) -> Built:
        if name not in graphs.sources:
            raise HTTPException(
                404,
                f"This server does not offer the graph {name!r}. "
                "If it is your own, name it after `ui` on the command line.",
            )
        try:
            return graphs.get(name)
        except Exception as error:
            raise HTTPException(500, describe(error)) from None

    def find(thread_id: ThreadId) -> Thread:
        if thread := threads.get(thread_id):
            return thread
        raise HTTPException(404, "There is no such thread. It may have been deleted.")

    def checkpoint(thread: Thread, step: int) -> tuple[CompiledStateGraph, StateSnapshot]:
        graph = build(thread.graph).graph
        config = config_for(thread.id, checkpoint_ns="")
        for state in graph.get_state_history(config, filter={"step": step, "source": "loop"}):
            return graph, state
        raise HTTPException(404, "That step has not finished, so it has no checkpoint.")

    @app.get("/api/graphs")
    def list_graphs() -> Response:
        offered = [
            {"name": source.name, "title": source.title, "file": source.path.name}
            for source in graphs.sources.values()
        ]
        return reply({"banner": banner, "default": default, "graphs": offered})

    @app.get("/api/graph")
    def get_graph(name: str) -> Response:
        built = build(name)
        drawing = built.graph.get_graph()
        edges = [
            {"source": edge.source, "target": edge.target, "conditional": edge.conditional}
            for edge in drawing.edges
        ]
        shape = {"nodes": list(drawing.nodes), "edges": edges}
        return reply(shape | {"questions": built.questions, "own_model": built.own_model})

    @app.get("/api/threads")
    def list_threads() -> Response:
        return reply([asdict(thread) for thread in threads.all()])

    @app.get("/api/threads/{thread_id}")
    def get_thread(thread_id: ThreadId) -> Response:
        busy = thread_id in running  # read first: a run saves its end before it stops being busy
        return reply(asdict(find(thread_id)) | {"busy": busy, "runs": threads.runs(thread_id)})

    @app.delete("/api/threads/{thread_id}", status_code=204)
    async def delete_thread(thread: Annotated[Thread, Depends(find)]) -> None:
        async with locks.setdefault(thread.id, asyncio.Lock()):
            await stop(thread.id)
            await asyncio.to_thread(threads.delete, thread.id)

    @app.get("/api/threads/{thread_id}/steps/{step}")
    def get_step(thread: Annotated[Thread, Depends(find)], step: int) -> Response:
        graph, state = checkpoint(thread, step)
        before = graph.get_state(state.parent_config).values if state.parent_config else {}
        return reply(plain({"before": before, "after": state.values, "next": state.next}))

    @app.post("/api/threads/{thread_id}/steps/{step}/fork")
    def fork_thread(thread: Annotated[Thread, Depends(find)], step: int) -> Response:
        if thread.id in running:
            raise HTTPException(409, BUSY)
        _, state = checkpoint(thread, step)
        fork = Thread(uuid.uuid4().hex, thread.graph, f"Fork: {thread.title}"[:80])
        end = {"type": "end", **outcome(state._replace(interrupts=()))}
        threads.fork(thread.id, fork, state.config["configurable"]["checkpoint_id"], step, end)
        return reply({"id": fork.id}, 201)

    @app.post("/api/threads/{thread_id}/stop", status_code=204)
    async def stop(thread_id: ThreadId) -> None:
        if run := running.get(thread_id):
            run.stop()
            await asyncio.wait([run.task])

    def look_up(
        thread_id: str, request: RunRequest
    ) -> tuple[Thread, CompiledStateGraph, StateSnapshot]:
        title = printable(" ".join((request.message or "").split()))[:80]
        thread = threads.get(thread_id) or Thread(thread_id, request.graph or default, title)
        graph = build(thread.graph).graph
        return thread, graph, graph.get_state(config_for(thread_id))

    # A dependency, because once the stream has begun it is too late for an HTTP error.
    async def start_run(thread_id: ThreadId, request: RunRequest) -> AsyncIterator[Run]:
        async with locks.setdefault(thread_id, asyncio.Lock()):
            if thread_id in running and running[thread_id].recorder.stopped:
                await stop(thread_id)  # it is on its way out
            if thread_id in running:
                raise HTTPException(409, BUSY)
            thread, graph, state = await asyncio.to_thread(look_up, thread_id, request)
            check(request, thread, state)
            run = running[thread_id] = Run(graph, thread, threads)
            run.start(state, request.message, request.resume)
            run.task.add_done_callback(lambda _: running.pop(thread_id))
        try:
            yield run
        finally:
            run.stop()  # the stream has ended, or the tab was closed

    @app.post("/api/threads/{thread_id}/runs", response_class=EventSourceResponse)
    async def stream_run(run: Annotated[Run, Depends(start_run)]) -> AsyncIterator[ServerSentEvent]:
        async for event in run.events():
            yield ServerSentEvent(raw_data=json.dumps(event))

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
