"""The live view: a local server that runs a graph and tells a page what it is doing.

Start reading at app.py, then runs.py and events.py.
"""

import asyncio
import socket
import sys
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from agentsteps.base.errors import ExplainedError
from agentsteps.base.settings import load_settings
from agentsteps.base.terminal import out
from agentsteps.lesson.exits import prompt_interrupt
from agentsteps.live_view.app import create_app
from agentsteps.live_view.database import open_database
from agentsteps.live_view.graphs import Graphs, lesson_sources, own_source
from agentsteps.live_view.threads import Threads
from agentsteps.models import prepare_model


def serve(target: str | None, port: int, open_browser: bool, docs: Path | None) -> None:
    """Serve until Ctrl-C. `target` is FILE.py:NAME, or None for the step 6 agent."""
    settings = load_settings()
    own = [own_source(target)] if target else []
    default = own[0].name if own else "6"
    with listen(port) as listener, closing(open_database(settings.checkpoint_url)) as database:
        threads = Threads(database)
        prepare_model()
        graphs = Graphs(own + lesson_sources(), database.checkpointer, docs)
        graphs.get(default)  # now, so that a mistake shows in the terminal
        if docs:
            graphs.get("6")
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        out.print(f"The live view is at {url}  (Ctrl-C stops it)")
        if open_browser:  # in a thread, since some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        sys.setswitchinterval(0.0005)  # or a busy node's thread holds each event up for 5 ms
        with prompt_interrupt():  # a node's thread may be blocked on a silent provider
            Server(create_app(graphs, threads, default, settings.banner)).run([listener])


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise ExplainedError(
            f"Port {port} is taken, or cannot be used. If the live view is already running, open "
            "that one. Otherwise add --port and another number, or --port 0 for any free one."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # send each token at once
    return listener


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
        self.running = app.state.running

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Each waiting node holds a thread, and the default pool has only a handful.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(256))
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        runs = list(self.running.values())
        for run in runs:  # or uvicorn would wait for their streams to end
            run.stop()
        await asyncio.gather(*(run.task for run in runs))
        await super().shutdown(sockets)
