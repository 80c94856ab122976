"""A spinner that shows while a model call is running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook
from rich.live import Live
from rich.spinner import Spinner

from agentsteps.base.terminal import err, time_left


class ModelSpinner(BaseCallbackHandler):
    run_inline = True

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._calls = 0
        self._line_is_open = False
        self._spinner = Spinner("line", style="dim")
        self._live = Live(
            get_renderable=self._frame,
            console=err,
            transient=True,
            refresh_per_second=6,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def _frame(self) -> Spinner:
        self._spinner.update(text=time_left() or "the model is working")
        return self._spinner

    def on_chat_model_start(self, *_: Any, **__: Any) -> None:
        self._count(+1)

    def on_llm_end(self, *_: Any, **__: Any) -> None:
        self._count(-1)

    def on_llm_error(self, *_: Any, **__: Any) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._calls = max(self._calls + change, 0)
            if self._calls and not self._line_is_open:
                self._live.start(refresh=True)
            else:
                self._live.stop()

    @contextmanager
    def hidden(self, leaves_line_open: bool = False) -> Iterator[None]:
        """Hide the spinner while this block prints."""
        with self._lock:
            self._live.stop()
            yield
            self._line_is_open = leaves_line_open
            self._count(0)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Show the spinner during every model call in this block."""
        token = _active.set(self if err.is_terminal else None)
        try:
            yield
        finally:
            _active.reset(token)
            self._count(-self._calls)


_active: ContextVar[ModelSpinner | None] = ContextVar("spinner", default=None)
register_configure_hook(_active, inheritable=True)
spinner = ModelSpinner()
