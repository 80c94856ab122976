"""bm25s and huggingface_hub use tqdm, even when they show no progress bar."""

import threading
from functools import cache


@cache
def use_thread_lock() -> None:
    """tqdm's own lock is a semaphore, which Python reports as leaked after a Ctrl-C."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())
