"""Reads the server's requests, does each job on one event loop, and writes the replies."""

import asyncio
import json
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any

from agentsteps.live_view.sources import Source, stamp
from agentsteps.live_view.worker import jobs
from agentsteps.live_view.worker.failures import describe, is_own_file
from agentsteps.live_view.worker.loading import Loader
from agentsteps.live_view.worker.stopping import JOB, Job, JobThreads

BLOCKED_SECONDS = 3


class Service:
    def __init__(self, replies: IO[bytes], began: int) -> None:
        self.replies, self.began = replies, began
        self.writing = threading.Lock()
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(JobThreads(256))  # each waiting node holds a thread
        self.jobs: dict[int, Job] = {}
        self.loader: Loader | None = None
        self.modules: set[str] = set()

    def serve(self, requests: Iterable[bytes]) -> None:
        def run_loop() -> None:
            while True:
                # A node's sys.exit() fails its task and also escapes the loop, so restart that.
                with suppress(SystemExit, KeyboardInterrupt):
                    return self.loop.run_forever()

        threading.Thread(target=run_loop, daemon=True).start()
        for request in map(json.loads, requests):
            if request["job"] != "stop":
                self._accept(request)
            elif job := self.jobs.get(request["id"]):
                job.stop(self.loop)
        self.loop.call_soon_threadsafe(self.loop.stop)

    def _send(self, number: int, **message: Any) -> None:
        line = json.dumps({"id": number, **message}).encode() + b"\n"
        with self.writing, suppress(OSError, ValueError):  # the server has gone
            self.replies.write(line)
            self.replies.flush()

    def _accept(self, request: dict[str, Any]) -> None:
        number = request["id"]
        if self.jobs:
            free = threading.Event()
            self.loop.call_soon_threadsafe(free.set)
            if not free.wait(BLOCKED_SECONDS):  # an async node is blocking the event loop
                return self._send(number, again=True, retire=True)
        job = self.jobs[number] = Job(lambda event: self._send(number, event=event))
        asyncio.run_coroutine_threadsafe(self._do(job, request), self.loop)

    async def _do(self, job: Job, request: dict[str, Any]) -> None:
        JOB.set(job)
        source, built = Source(**request["source"]), None
        try:
            self.loader = self.loader or Loader(request["url"], request["docs"])
            built = await job.stoppable(self.loader.build(source, request["arguments"]))
            reply = {"result": await getattr(jobs, request["job"])(built, **request["arguments"])}
        except asyncio.CancelledError:
            reply = {"result": {"status": "stopped"}}
        except BaseException as error:
            reply = {"failure": describe(error, self.loader.database if self.loader else None)}
        # A failed import may leave half a package behind, and Python cannot end a thread.
        retire = not await job.drain() or built is None
        del self.jobs[request["id"]]
        self._send(request["id"], **reply, retire=retire, stamps=self._stamps(reply))

    def _stamps(self, reply: dict[str, Any]) -> dict[str, Any]:
        """The stamps of the learner's files that were imported since the last reply."""
        modules = sys.modules.copy()
        files: list[Any] = [
            getattr(modules[name], "__dict__", {}).get("__file__")
            for name in modules.keys() - self.modules
        ]
        files.append((reply.get("failure", {}).get("where") or {}).get("file"))
        self.modules = set(modules)
        stamps = {file: stamp(file) for file in files if is_own_file(file)}
        saved_since = range(self.began, time.time_ns())  # such a file may be newer than its import
        return {file: None if s and s[0] in saved_since else s for file, s in stamps.items()}
