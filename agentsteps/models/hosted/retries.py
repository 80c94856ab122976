"""When a failed request is sent again, and the wait before it."""

import asyncio
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelRateLimitError,
    ModelTimeoutError,
)
from langchain_core.tracers.context import register_configure_hook

from agentsteps.base.terminal import announce, countdown
from agentsteps.models.hosted.failure import (
    DAILY_LIMIT,
    MALFORMED_CALL,
    NO_CREDIT,
    TOO_LARGE,
    Failure,
)

RETRIES = 2
RATE_LIMIT_RETRIES = 5
MAX_WAIT_SECONDS = 180  # in total, for one request
_TRANSIENT = (ModelAPIError, ModelConnectionError, ModelTimeoutError)


# A client may build one of its methods on another. Only the outer one retries.
_retrying = ContextVar("retrying", default=False)
_task: ContextVar[asyncio.Task | None] = ContextVar("task", default=None)


class Retries:
    """The attempts at one request, whose `options` may change between them."""

    def __init__(self, max_retries: int, options: dict[str, Any]) -> None:
        self.options = options
        self.max_retries = 0 if _retrying.get() else max_retries
        self.failures = self.rate_limits = 0
        self.waited = 0.0

    def run[Result](self, request: Callable[[], Result]) -> Result:
        while True:
            token = _retrying.set(True)
            try:
                return request()
            except Exception as error:
                seconds, notice = self._wait_after(error)
                with notice:
                    _sleep(seconds)
            finally:
                _retrying.reset(token)

    async def arun[Result](self, request: Callable[[], Awaitable[Result]]) -> Result:
        while True:
            token = _retrying.set(True)
            try:
                return await request()
            except Exception as error:
                seconds, notice = self._wait_after(error)
                with notice:
                    await asyncio.sleep(seconds)
            finally:
                _retrying.reset(token)

    def _wait_after(self, error: Exception) -> tuple[float, AbstractContextManager[None]]:
        """How long to wait and what to show meanwhile. Raises the error if no retry can help."""
        failure = Failure(error)
        if failure.status == 400 and failure.mentions("tool_choice") and self._relax_tool_choice():
            announce("This model cannot be forced to call a tool, so tool_choice is now auto.")
            return 0, nullcontext()
        if failure.is_a(ModelRateLimitError):
            self.rate_limits += 1
            permanent = failure.mentions(f"{NO_CREDIT}|{DAILY_LIMIT}|{TOO_LARGE}")
            again = (
                self.max_retries > 0 and self.rate_limits <= RATE_LIMIT_RETRIES and not permanent
            )
            cause, backoff = "Rate limit reached", 2.0 ** (self.rate_limits + 1)
        else:
            self.failures += 1
            transient = any(map(failure.is_a, _TRANSIENT)) or failure.mentions(MALFORMED_CALL)
            again = transient and self.failures <= self.max_retries
            cause, backoff = "The request failed", 2.0 ** (self.failures - 2)
        seconds = failure.retry_after() or backoff
        self.waited += seconds
        if not again or self.waited > MAX_WAIT_SECONDS:
            raise error
        return seconds, countdown(cause, seconds) if seconds > 1 else nullcontext()

    def _relax_tool_choice(self) -> bool:
        """Reasoning models reject a forced tool call, which structured output often asks for."""
        match self.options.get("tool_choice"):
            case "required":
                self.options["tool_choice"] = "auto"
            case {"type": "any", **rest}:
                self.options["tool_choice"] = {"type": "auto", **rest}
            case _:
                return False
        return True


def _sleep(seconds: float) -> None:
    """Sleep in a thread, but give up on Ctrl-C, or once the task that waits for it is cancelled."""
    end = time.monotonic() + seconds
    while not ((task := _task.get()) and task.cancelled()):
        if _interrupted():
            raise KeyboardInterrupt
        if (left := end - time.monotonic()) <= 0:
            return
        time.sleep(min(left, 0.1))
    raise asyncio.CancelledError


def _interrupted() -> bool:
    """Ctrl-C reaches only the main thread, which then waits for the workers of a batch or graph."""
    main = threading.main_thread()
    error = sys._current_exceptions().get(main.ident or 0)
    return isinstance(error, KeyboardInterrupt) and threading.current_thread() is not main


class _TaskRecorder(BaseCallbackHandler):
    """An async graph runs a plain `def` node in a thread, which a cancellation does not reach."""

    run_inline = True

    def on_chain_start(self, *_: Any, **__: Any) -> None:
        with suppress(RuntimeError):  # no event loop in this thread
            _task.set(asyncio.current_task())


_handler = _TaskRecorder()
register_configure_hook(ContextVar("task_recorder", default=_handler), inheritable=True)
