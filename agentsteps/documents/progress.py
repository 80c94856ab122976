"""A progress bar for work that turns out to take a while."""

import time
from collections.abc import Iterator, Sequence

from agentsteps.base.terminal import err

DELAY_SECONDS = 1.0


def with_progress[T](items: Sequence[T], label: str) -> Iterator[T]:
    """Yield the items. Quick work prints nothing."""
    start = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - start > DELAY_SECONDS:
            from rich.progress import track

            err.print(label)
            yield from track(items[done:], "", len(items), done, console=err, transient=True)
            return
        yield item
