"""Stopping a job, and finding out whether its threads have really ended."""

import asyncio
import ctypes
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any
from uuid import UUID

GRACE_SECONDS = 0.3


class Job:
    def __init__(self, report: Callable[[dict], Any]) -> None:
        self.report = report
        self.stopped = False
        self.task: asyncio.Task | None = None
        self.threads: set[Future] = set()
        self.model_threads: dict[UUID, int] = {}  # the thread of each blocking model call

    def stop(self, loop: asyncio.AbstractEventLoop) -> None:
        self.stopped = True
        loop.call_soon_threadsafe(lambda: self.task and self.task.cancel())

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise asyncio.CancelledError  # not an Exception, so no retry or tool catches it

    async def stoppable[T](self, work: Coroutine[Any, Any, T]) -> T:
        self.task = asyncio.create_task(work)
        if self.stopped:
            self.task.cancel()
        return await self.task

    async def drain(self) -> bool:
        """Give the job's threads a moment to end, and return whether they did."""
        self.stopped = True  # a failed node's siblings may still be running
        for _ in range(30):
            if not self.threads:
                return True
            await asyncio.sleep(GRACE_SECONDS / 30)
        # The server will kill this process, but not while other runs use it. Until then, a call
        # that is waiting for a provider must not try again: it gets an exception when it wakes.
        for thread in self.model_threads.copy().values():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(asyncio.CancelledError)
            )
        return False


JOB: ContextVar[Job] = ContextVar("job")


class JobThreads(ThreadPoolExecutor):
    """Records which job each piece of blocking work belongs to."""

    def submit(self, *args: Any, **options: Any) -> Future:
        future = super().submit(*args, **options)
        if job := JOB.get(None):
            job.threads.add(future)
            future.add_done_callback(job.threads.discard)
        return future
