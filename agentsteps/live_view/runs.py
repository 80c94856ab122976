"""Runs in progress. Each forwards the worker's events, saves them, and finishes with an `end`."""

import asyncio
import time
import uuid
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from fastapi import HTTPException

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.checkpoints import Checkpoints
from agentsteps.live_view.requests import RunRequest, check, plan
from agentsteps.live_view.threads import Event, Log, Thread, Threads, sources_in
from agentsteps.live_view.workers import JobError, Workers

BUSY = "This thread is still answering. Wait, or press Stop."
Listener = Callable[[Event], Any]


class Run:
    work: asyncio.Task  # waits for the worker
    task: asyncio.Task  # waits for `work`, and saves the events

    def __init__(self, threads: Threads, thread: Thread, start: Event, listener: Listener) -> None:
        self.threads, self.thread, self.listener = threads, thread, listener
        self.log = Log(threads.database, thread.id, start["run"])
        self.events = [start]  # all but the tokens
        self.tokens: dict[str, list[str]] = {}  # by the id of their model call
        self.began = time.perf_counter()
        self.stopping = False

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self.work.cancel()

    def report(self, event: Event) -> None:
        event = {"type": event["type"], "at": self._now(), **event}
        self.listener(event)
        if event["type"] == "token":
            self.tokens[event["id"]].append(event["text"])
        else:
            self.events.append(event)
            if event["type"] == "model":
                self.tokens[event["id"]] = []

    def _now(self) -> float:
        return round((time.perf_counter() - self.began) * 1000, 1)

    def _end(self, outcome: dict[str, Any]) -> Event:
        end = {"type": "end", "at": self._now(), **outcome, "sources": sources_in(self.events)}
        if end["status"] not in ("done", "paused") and not end.get("answer") and self.tokens:
            end["partial"] = "".join([*self.tokens.values()][-1])
        return end

    async def save(self, outcome: dict[str, Any]) -> Event:
        events = [*self.events, self._end(outcome)]

        def write() -> None:
            self.log.save(events)
            self.threads.touch(self.thread, outcome["status"])

        await asyncio.to_thread(write)
        return events[-1]

    async def follow(self) -> Event:
        try:
            while not (await asyncio.wait([self.work], timeout=1))[0]:
                await self.save({"status": "running"})  # so that a crash loses little
            return await self.save(self._outcome())
        except ExplainedError as error:  # the database failed
            self.stop()
            await asyncio.wait([self.work])
            return self._end(self._outcome() | {"status": "error", "error": str(error)})

    def _outcome(self) -> dict[str, Any]:
        if self.work.cancelled():
            return {"status": "stopped"}
        if error := self.work.exception():
            details = error.details if isinstance(error, JobError) else {"error": str(error)}
            return {"status": "error", **details}
        return self.work.result()


class Runs:
    """Everything that changes a thread goes through here, one change at a time."""

    def __init__(self, workers: Workers, threads: Threads, default: str) -> None:
        self.workers, self.threads, self.default = workers, threads, default
        self.running: dict[str, Run] = {}
        self.locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.closing = asyncio.Event()

    def check_graph(self, graph: str) -> str:
        if graph not in self.workers.sources:
            raise HTTPException(
                404,
                f"This server does not offer the graph {graph!r}. "
                "If it is your own, name it after `ui` on the command line.",
            )
        return graph

    def _lock(self, thread_id: str) -> asyncio.Lock:
        return self.locks.setdefault(thread_id, asyncio.Lock())

    def _prepare(self, thread_id: str, request: RunRequest) -> tuple[Thread, Event, dict]:
        thread = self.threads.get(thread_id)
        thread = thread or Thread(thread_id, request.graph or self.default, request.title)
        self.check_graph(thread.graph)
        if request.graph not in (None, thread.graph):
            raise HTTPException(409, "This thread belongs to another graph. Start a new thread.")
        outlines = self.threads.outlines(thread_id)
        check(request, outlines)
        head = Checkpoints(self.threads.database, thread_id).head()
        return thread, *plan(request, outlines, head.step)

    async def start(self, thread_id: str, request: RunRequest, listener: Listener) -> Run:
        async with self._lock(thread_id):
            if thread_id in self.running and self.running[thread_id].stopping:
                await self.stop(thread_id)  # wait until it has stopped
            if thread_id in self.running:
                raise HTTPException(409, BUSY)
            thread, start, arguments = await asyncio.to_thread(self._prepare, thread_id, request)
            run = self.running[thread_id] = Run(self.threads, thread, start, listener)
            saved = asyncio.create_task(run.save({"status": "running"}))

            async def work() -> dict[str, Any]:
                await asyncio.shield(saved)
                ask = self.workers.ask
                return await ask("run", thread.graph, run.report, thread=thread_id, **arguments)

            async def finish() -> None:
                try:
                    await asyncio.wait([saved])
                    end = await run.follow()
                finally:
                    del self.running[thread_id]
                listener(end)

            listener(start)
            run.work, run.task = asyncio.create_task(work()), asyncio.create_task(finish())
            await asyncio.wait([saved])  # so the thread is listed before the client gets a reply
            return run

    async def stop(self, thread_id: str) -> None:
        if run := self.running.get(thread_id):
            run.stop()
            await asyncio.wait([run.task])

    async def close(self) -> None:
        await asyncio.gather(*map(self.stop, list(self.running)))
        self.workers.close()
        self.closing.set()

    async def delete(self, thread_id: str) -> None:
        async with self._lock(thread_id):
            await self.stop(thread_id)
            await asyncio.to_thread(self.threads.delete, thread_id)

    async def checkpoint(self, thread: Thread, step: int) -> str:
        self.check_graph(thread.graph)
        found = await asyncio.to_thread(Checkpoints(self.threads.database, thread.id).after, step)
        if found is None:
            raise HTTPException(404, "That step has not finished, so it has no checkpoint.")
        return found.id

    async def fork(self, thread: Thread, step: int, values: dict[str, Any]) -> str:
        """Copy a thread up to a step, and put `values` in its state. The two share no rows."""
        threads, ask = self.threads, self.workers.ask
        fork = Thread(uuid.uuid4().hex, thread.graph, f"Fork: {thread.title}"[:80])
        old, new = (Checkpoints(threads.database, t.id) for t in (thread, fork))
        async with self._lock(thread.id):
            if thread.id in self.running:
                raise HTTPException(409, BUSY)
            last = await self.checkpoint(thread, step)
            try:
                await asyncio.to_thread(old.copy_to, new, last)
                end = {"type": "end", "at": 0, **await ask("status", fork.graph, thread=fork.id)}
                runs = await asyncio.to_thread(threads.copy_logs, thread.id, fork.id, step, end)
                if values:
                    context = threads.outlines(fork.id)[-1][0].get("context")
                    start = {"type": "start", "at": 0, "run": runs, "step": step + 1}
                    start |= {"message": None, "resume": None, "context": context, "edit": values}
                    edit = await ask(
                        "edit", fork.graph, thread=fork.id, values=values, context=context or {}
                    )
                    start["edited_messages"] = edit["messages"]
                    end |= edit["end"]
                    events = [start, *(route | {"at": 0} for route in edit["routes"]), end]
                    await asyncio.to_thread(Log(threads.database, fork.id, runs).save, events)
                await asyncio.to_thread(threads.touch, fork, end["status"])
            except ExplainedError:
                await asyncio.to_thread(threads.delete, fork.id)
                raise
        return fork.id
