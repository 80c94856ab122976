"""The consoles for stdout and stderr, and safe printing of text from users and models."""

import errno
import io
import math
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from rich.console import Console


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # left to exits.clean_exit(), which ends quietly

    def print(self, *things: Any, **options: Any) -> None:
        try:
            super().print(*things, **options)
        except OSError as error:
            if error.errno == errno.EINVAL:  # a closed pipe, on Windows
                raise BrokenPipeError from error
            raise


# Markup is off, so that "[bold]" in a model's reply is printed as it is.
out = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_waits: list[tuple[float, str]] = []  # when each ends, and its cause


def printable(text: str) -> str:
    """Escape control characters, so that text cannot send the terminal commands."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


@cache  # so each notice is printed only once
def announce(notice: str) -> None:
    err.print(printable(notice), style="dim")


@contextmanager
def countdown(cause: str, seconds: float) -> Iterator[None]:
    """Say that a wait begins. While it lasts, a lesson's spinner shows `time_left()`."""
    err.print(f"{cause}. Trying again in {math.ceil(seconds)} s (Ctrl-C stops).", style="dim")
    _waits.append(wait := (time.monotonic() + seconds, cause))
    try:
        yield
    finally:
        _waits.remove(wait)


def time_left() -> str | None:
    end, cause = max(_waits, default=(0, None))
    return cause and f"{cause}: {max(math.ceil(end - time.monotonic()), 0)} s to go"


def tolerate_any_encoding() -> None:
    """Print '?' for what a cp949 or cp1252 stream cannot hold, rather than crash."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")
