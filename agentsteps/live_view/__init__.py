"""The live view: a local server that runs a graph and streams its events to a page.

The server (app.py, runs.py, threads.py) never imports a graph. That happens in a second process
(worker/), which workers.py replaces when the code is saved, hangs or exits.
"""

from pathlib import Path


def serve(target: str | None, port: int, open_browser: bool, docs: Path | None) -> None:
    """Serve until Ctrl-C. `target` is FILE.py:NAME or langgraph.json, or None for step 6."""
    from agentsteps.live_view import server  # imported late: the worker does not need FastAPI

    server.serve(target, port, open_browser, docs)
