"""Starting and stopping: the port, the database, the first worker, and Ctrl-C."""

import asyncio
import os
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from agentsteps.base.errors import existing_path
from agentsteps.base.loopback import listen
from agentsteps.base.settings import load_settings
from agentsteps.base.terminal import out
from agentsteps.live_view.app import create_app
from agentsteps.live_view.database import open_database
from agentsteps.live_view.sources import lesson_sources, own_sources
from agentsteps.live_view.threads import Threads
from agentsteps.live_view.workers import Workers
from agentsteps.models import prepare_model


def serve(target: str | None, port: int, open_browser: bool, docs: Path | None) -> None:
    docs = docs and existing_path(docs)
    own, variables = own_sources(target) if target else ([], {})
    os.environ.update(variables)
    shell = dict(os.environ)  # copied before .env is loaded, so each worker reads .env again
    url = load_settings().checkpoint_url
    default = own[0].name if own else "6"
    with (
        listen(port) as listener,
        closing(open_database(url)) as database,
        closing(Workers(own + lesson_sources(), shell, url, docs)) as workers,
    ):
        threads = Threads(database)
        prepare_model()
        for name in {default, "6"} if docs else {default}:
            asyncio.run(workers.ask("describe", name))  # early, so errors show in the terminal
        Server(create_app(workers, threads, default), open_browser).run([listener])
    raise KeyboardInterrupt  # only a signal ends the server. clean_exit() reports it


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, open_browser: bool = False) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
        self.runs = app.state.runs
        self.open_browser = open_browser

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """A signal only sets a flag. Uvicorn would raise it again, inside the event loop."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(self, "should_exit", True))
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        url = f"http://127.0.0.1:{self.servers[0].sockets[0].getsockname()[1]}"
        out.print(f"The live view is at {url}  (Ctrl-C stops it)")
        if self.open_browser:  # in a thread: some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.runs.close()  # or uvicorn would wait for their streams to end
        ending = asyncio.create_task(super().shutdown(sockets))
        # Uvicorn would wait forever for a new connection that the page keeps using.
        while not (await asyncio.wait([ending], timeout=1))[0]:
            for connection in list(self.server_state.connections):
                connection.transport.abort()
