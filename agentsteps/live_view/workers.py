"""The server's side of the worker process, which runs the learner's code.

One worker serves every thread, so a model is loaded once. It is retired when a file that it read
is saved, or when code in it will not stop. A retired worker takes no new job, and is killed as
soon as its runs have ended. The two sides exchange lines of JSON.
"""

import asyncio
import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import CHECKOUT
from agentsteps.live_view.sources import Source, stamp

STOP_SECONDS = 1.5  # how long a worker has to confirm a stop
RETRY = {"again": True}  # the job was not done, and must be sent to a new worker


class JobError(ExplainedError):
    """A failure in the worker. `details` holds `error`, and for a bug `where` and `traceback`."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details["error"])
        self.details = details


def launch(environment: dict[str, str]) -> Any:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "agentsteps.live_view.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # with the next line: Ctrl-C reaches only the server
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class Worker:
    def __init__(self, environment: dict[str, str], files: list[str]) -> None:
        self.stamps = {file: stamp(file) for file in files}
        self.process = launch(environment)
        self.jobs: dict[int, Callable[[dict], Any]] = {}
        self.runs: set[int] = set()
        self.retired = self.killed = False
        self.exit_reply: dict | None = None  # sent to every job, once the process has ended
        # Writing has a thread too, since the pipe fills up while the worker starts.
        self.outbox: queue.SimpleQueue[dict | None] = queue.SimpleQueue()
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()

    def _write(self) -> None:
        with suppress(OSError), self.process.stdin as pipe:
            for message in iter(self.outbox.get, None):
                pipe.write(json.dumps(message).encode() + b"\n")
                pipe.flush()

    def _read(self) -> None:
        with suppress(ValueError), self.process.stdout as pipe:  # a kill can cut a line short
            for message in map(json.loads, pipe):
                self.stamps = message.get("stamps", {}) | self.stamps
                self.retired |= message.get("retire", False)
                if deliver := self.jobs.get(message["id"]):
                    deliver(message)
        self.retired = True
        self.outbox.put(None)
        error = (
            f"The graph's process ended, with exit code {self.process.wait()}. "
            "The terminal may say why. The next run starts a new one."
        )
        self.exit_reply = RETRY if self.killed else {"failure": {"error": error}}
        for deliver in self.jobs.copy().values():
            deliver(self.exit_reply)

    def kill(self) -> None:
        self.killed = True
        self.process.kill()


class Workers:
    def __init__(
        self, sources: list[Source], shell: dict[str, str], url: str | None, docs: Path | None
    ) -> None:
        self.sources = {source.name: source for source in sources}
        self.shell = shell
        self.shared = {"url": url, "docs": docs and str(docs.resolve())}
        folders = {Path.cwd(), CHECKOUT, *(Path(source.file).parent for source in sources)}
        self.files = [str(folder / ".env") for folder in folders if folder]
        self.files += filter(None, [shell.get("AGENTSTEPS_ENV_FILE")])
        self.all: list[Worker] = []
        self.revision = 0  # goes up when a file is saved
        self.numbers = count()
        self.closed = False

    def retire_outdated(self) -> None:
        """Retire the worker if its code is out of date, and kill retired ones that have no runs."""
        for worker in self.all[-1:]:
            now = {file: stamp(file) for file in worker.stamps}
            if now != worker.stamps:
                worker.stamps, worker.retired = now, True
                self.revision += 1
        for worker in self.all:
            if worker.retired and not worker.runs and not worker.killed:
                worker.kill()
        # The last one stays, even when dead, since it knows which files to watch.
        self.all[:-1] = [worker for worker in self.all[:-1] if not worker.killed]

    def close(self) -> None:
        self.closed = True
        for worker in self.all:
            worker.kill()

    async def ask(
        self, job: str, graph: str, report: Callable[[dict], Any] | None = None, **arguments: Any
    ) -> Any:
        """Do one of worker/jobs.py's jobs. A run's events go to `report`; cancel it to stop it."""
        source = self.sources[graph]
        request = {"job": job, "source": asdict(source), "arguments": arguments, **self.shared}
        while not self.closed:
            self.retire_outdated()
            if not self.all or self.all[-1].retired:
                self.all.append(Worker(self.shell, self.files))
            worker = self.all[-1]
            worker.stamps = {source.file: stamp(source.file)} | worker.stamps
            reply = await self._exchange(worker, request, report)
            if "failure" in reply:
                raise JobError(reply["failure"])
            if "result" in reply:
                return reply["result"]
        raise ExplainedError("The server is stopping. Start it again in the terminal.")

    async def _exchange(self, worker: Worker, request: dict, report: Callable | None) -> dict:
        number, loop = next(self.numbers), asyncio.get_running_loop()
        reply: asyncio.Future[dict] = loop.create_future()

        def receive(message: dict) -> None:
            if reply.done():
                return
            if report and "event" in message:
                report(message["event"])
            else:
                reply.set_result(message)

        def deliver(message: dict) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(receive, message)

        worker.jobs[number] = deliver
        if report:
            worker.runs.add(number)
        worker.outbox.put({"id": number, **request})
        if worker.exit_reply:
            receive(worker.exit_reply)
        try:
            return await asyncio.shield(reply)
        except asyncio.CancelledError:
            if report:
                worker.outbox.put({"id": number, "job": "stop"})
                await asyncio.wait([reply], timeout=STOP_SECONDS)
                worker.retired |= not reply.done()
                if reply.done() and "result" in reply.result():
                    return reply.result()
            raise
        finally:
            reply.cancel()
            del worker.jobs[number]
            worker.runs.discard(number)
            self.retire_outdated()
