"""How a program ends: an explained failure, Ctrl-C and a closed pipe show no traceback."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.terminal import err, printable, tolerate_any_encoding

INTERRUPTED = 130


def explain(error: BaseException) -> str | None:
    """The cause and the next thing to do, or None for a bug, which keeps its traceback."""
    if isinstance(error, ExplainedError):
        return redact(str(error))

    from langchain_core.exceptions import OutputParserException
    from langgraph.errors import GraphRecursionError

    from agentsteps.models.hosted.diagnosis import diagnose

    if isinstance(error, GraphRecursionError):
        return "The graph reached its recursion_limit without ending. Look for a loop with no exit."
    if isinstance(error, OutputParserException):
        return "The model's reply was not in the expected format. Try again, or change LLM_MODEL."
    return diagnose(error)


def report(error: Exception) -> None:
    """Print the explanation, or raise the error again if there is none."""
    explanation = explain(error)
    if explanation is None:
        raise error
    err.print(printable(f"Error: {explanation}"), style="red")


@contextmanager
def clean_exit() -> Iterator[None]:
    tolerate_any_encoding()
    try:
        yield
    except KeyboardInterrupt:
        err.print("\nStopped.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # as after `| head`
        _exit_now(0)
    except Exception as error:
        report(error)
        sys.exit(1)


@contextmanager
def quick_exit_on_ctrl_c() -> Iterator[None]:
    """Give clean-up a moment after Ctrl-C, then force the exit.

    LangGraph waits for its worker threads, and one may be blocked on a silent server.
    """
    from agentsteps.lesson.spinner import spinner

    ended = threading.Event()

    def force_exit() -> None:
        try:
            if not ended.is_set():  # otherwise clean_exit() has printed it
                with spinner.hidden(leaves_line_open=True):
                    err.print("\nStopped.")
        finally:
            _exit_now(INTERRUPTED)

    def interrupt(*_: object) -> None:
        timer = threading.Timer(0.8, force_exit)
        timer.daemon = True
        timer.start()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        ended.set()
        signal.signal(signal.SIGINT, before)


def _exit_now(code: int) -> NoReturn:
    err.show_cursor()
    os._exit(code)
