"""Ends the worker when an answer fills the memory, which can happen well before its time is up."""

import faulthandler
import os
import threading
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

MEGABYTES = 100
TOO_BIG = f"took more than {MEGABYTES} MB of memory"


@contextmanager
def memory_limit() -> Iterator[None]:
    """By tracemalloc, since the system's own limits do not work on Windows or macOS."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.01):
            if tracemalloc.get_traced_memory()[0] > MEGABYTES * 1e6:
                os.write(2, f"{TOO_BIG}\n".encode())
                faulthandler.dump_traceback(file=2)
                os._exit(1)

    tracemalloc.start()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        tracemalloc.stop()
