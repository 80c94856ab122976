"""The HTTP interface. docs/event-protocol.md describes it."""

import asyncio
import json
import mimetypes
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as PathPart
from fastapi.exceptions import RequestValidationError
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.loopback import LocalOnly
from agentsteps.base.settings import load_settings
from agentsteps.live_view.requests import ForkRequest, RunRequest
from agentsteps.live_view.runs import Run, Runs
from agentsteps.live_view.threads import Event, Thread, Threads
from agentsteps.live_view.workers import JobError, Workers

MAX_BODY_BYTES = 1_000_000

Id = Annotated[str, PathPart(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Events = asyncio.Queue[Event | None]


def reply(content: Any, status: int = 200) -> Response:
    # JSONResponse fails on a lone surrogate in a string. ASCII JSON can carry any string.
    return Response(json.dumps(content), status, media_type="application/json")


def create_app(workers: Workers, threads: Threads, default: str) -> FastAPI:
    app = FastAPI(openapi_url=None)  # FastAPI's own documentation pages load from a CDN
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    refusal = "The live view answers only its own page, at 127.0.0.1 or localhost."
    app.add_middleware(LocalOnly, refusal={"detail": refusal})
    runs = app.state.runs = Runs(workers, threads, default)

    @app.exception_handler(RequestValidationError)
    def invalid_request(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        return reply({"detail": f"{field}: {first['msg']}."}, 422)

    @app.exception_handler(ExplainedError)
    def explained_error(_: Request, error: ExplainedError) -> Response:
        where = error.details.get("where") if isinstance(error, JobError) else None
        return reply({"detail": redact(str(error)), "where": where}, 500)

    def find(thread_id: Id) -> Thread:
        if thread := threads.get(thread_id):
            return thread
        raise HTTPException(404, "There is no such thread. It may have been deleted.")

    Found = Annotated[Thread, Depends(find)]

    @app.get("/api/graphs")
    async def list_graphs() -> Response:
        workers.retire_outdated()
        graphs = [
            {"name": source.name, "title": source.title, "file": Path(source.file).name}
            for source in workers.sources.values()
        ]
        try:
            banner = load_settings().banner
        except ExplainedError as error:  # the page must still open
            banner = redact(str(error))
        listing = {"banner": banner, "default": default, "graphs": graphs}
        return reply(listing | {"revision": workers.revision})

    @app.get("/api/graph")
    async def get_graph(name: str) -> Response:
        return reply(await workers.ask("describe", runs.check_graph(name)))

    @app.get("/api/store")
    async def get_store(graph: str = default, offset: Annotated[int, Query(ge=0)] = 0) -> Response:
        return reply(await workers.ask("browse", runs.check_graph(graph), offset=offset))

    @app.get("/api/threads")
    def list_threads() -> Response:
        return reply([asdict(thread) for thread in threads.all()])

    @app.get("/api/threads/{thread_id}")
    def get_thread(thread_id: Id) -> Response:
        busy = thread_id in runs.running  # read first: a run saves its end, then stops being busy
        thread, outlines = find(thread_id), threads.outlines(thread_id)
        busy = busy or thread_id in runs.running
        return reply(asdict(thread) | {"busy": busy, "runs": outlines})

    @app.delete("/api/threads/{thread_id}", status_code=204)
    async def delete_thread(thread: Found) -> None:
        await runs.delete(thread.id)

    @app.get("/api/threads/{thread_id}/runs/{number}")
    def get_run(thread: Found, number: int, whole: bool = False) -> Response:
        if 0 <= number < 2**31 and (events := list(threads.events(thread.id, number, whole))):
            return reply(events)
        raise HTTPException(404, "This thread has no such run.")

    @app.get("/api/threads/{thread_id}/steps/{step}")
    async def get_step(thread: Found, step: int) -> Response:
        found = await runs.checkpoint(thread, step)
        return reply(await workers.ask("inspect", thread.graph, thread=thread.id, checkpoint=found))

    @app.post("/api/threads/{thread_id}/steps/{step}/fork")
    async def fork_thread(thread: Found, step: int, edit: ForkRequest | None = None) -> Response:
        return reply({"id": await runs.fork(thread, step, edit.values if edit else {})}, 201)

    @app.post("/api/threads/{thread_id}/stop", status_code=204)
    async def stop(thread_id: Id) -> None:
        await runs.stop(thread_id)

    # A dependency, because once the stream has begun it is too late for an HTTP error.
    async def start_run(thread_id: Id, request: RunRequest) -> AsyncIterator[Events]:
        events = Events()
        run = await runs.start(thread_id, request, events.put_nowait)
        run.task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            yield events
        finally:
            run.stop()  # the stream has ended, or the client went away

    @app.post("/api/threads/{thread_id}/runs", response_class=EventSourceResponse)
    async def stream_run(
        events: Annotated[Events, Depends(start_run)],
    ) -> AsyncIterator[ServerSentEvent]:
        while event := await events.get():
            yield ServerSentEvent(raw_data=json.dumps(event))

    # A browser opens six connections to a server at most, so a tab's runs share one stream.
    channels: dict[str, tuple[Events, list[Run]]] = {}

    async def open_channel(channel: Id) -> AsyncIterator[Events]:
        if channel in channels:
            raise HTTPException(409, "That channel is already open. Choose another id.")
        events, started = channels[channel] = Events(), []
        closing = asyncio.create_task(runs.closing.wait())
        closing.add_done_callback(lambda _: events.put_nowait(None))
        try:
            yield events
        finally:
            closing.cancel()
            del channels[channel]
            for run in started:
                run.stop()

    @app.get("/api/channels/{channel}", response_class=EventSourceResponse)
    async def stream_channel(
        events: Annotated[Events, Depends(open_channel)],
    ) -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(comment="open")
        while event := await events.get():
            yield ServerSentEvent(raw_data=json.dumps(event))

    @app.post("/api/channels/{channel}/threads/{thread_id}/runs", status_code=204)
    async def run_on_channel(channel: Id, thread_id: Id, request: RunRequest) -> None:
        if channel not in channels:
            raise HTTPException(404, "The connection to the server was lost. Try again.")
        events, started = channels[channel]
        run = await runs.start(
            thread_id, request, lambda event: events.put_nowait(event | {"thread": thread_id})
        )
        started.append(run)
        if channel not in channels:  # it closed meanwhile
            run.stop()

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
