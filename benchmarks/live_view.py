"""What the live view's server costs. docs/live-view.md has the figures.

    python -m benchmarks.live_view first-token [--peer PATH/TO/langgraph]
    python -m benchmarks.live_view storage

Both run step 6 on the scripted model, so that the time is the server's and not a model's.
The peer is `langgraph dev`, from an environment that holds this project and langgraph-cli[inmem].
"""

import argparse
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps import chat_model
from agentsteps.lesson import catalog

PEER_GRAPH = """
from agentsteps import chat_model
from agentsteps.lesson import catalog
graph = catalog.load(catalog.find("6").path).build_graph(chat_model())
"""


@contextmanager
def serving(command: list[str], folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*command, "--no-browser", "--port", str(port)]
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    http.get("/")
                    break
                time.sleep(0.2)
            yield http
        finally:
            process.terminate()


def until_first(items: Iterator[Any], is_token: Callable[[Any], Any]) -> float:
    """Milliseconds until the first token. The rest of the run is read, but not timed."""
    began = time.perf_counter()
    times = [time.perf_counter() for item in items if is_token(item)]
    return (times[0] - began) * 1000


def post(http: httpx.Client, path: str, body: dict) -> Iterator[Any]:
    with http.stream("POST", path, json=body) as response:
        for line in response.raise_for_status().iter_lines():
            if line.startswith("data:"):
                yield json.loads(line[5:])


def ask_directly(graph: Any, thread: str, question: str) -> float:
    config = {"configurable": {"thread_id": thread}}
    parts = graph.stream({"messages": [question]}, config, stream_mode="messages")
    return until_first(parts, lambda part: part[0].type == "AIMessageChunk" and part[0].text)


def ask_view(http: httpx.Client, thread: str, question: str) -> float:
    events = post(http, f"/api/threads/{thread}/runs", {"message": question})
    return until_first(events, lambda event: event["type"] == "token")


def ask_peer(http: httpx.Client, thread: str, question: str) -> float:
    body = {"assistant_id": "agent", "input": {"messages": [question]}}
    body |= {"stream_mode": "messages-tuple", "if_not_exists": "create"}
    parts = post(http, f"/threads/{thread}/runs/stream", body)
    return until_first(
        parts, lambda p: isinstance(p, list) and p[0]["type"] != "tool" and p[0]["content"]
    )


def first_token(lesson: Any, servers: dict[str, Callable], repeats: int) -> None:
    graph = lesson.build_graph(chat_model(), InMemorySaver())
    ways: dict[str, Callable] = {"no server": partial(ask_directly, graph), **servers}
    search, greeting = lesson.QUESTIONS[0], lesson.QUESTIONS[-1]
    # The long thread is asked again and again, so it grows by a turn with each repeat.
    cases = {"greeting": (greeting, 0), "search": (search, 0), "long thread": (search, 10)}
    for case, (question, earlier_turns) in cases.items():
        times: dict[str, list[float]] = {name: [] for name in ways}
        warm_up, thread = max(earlier_turns, 2), str(uuid.uuid4())
        for _ in range(warm_up + repeats):
            thread = thread if earlier_turns else str(uuid.uuid4())
            for name, ask in ways.items():
                times[name].append(ask(thread, question))
        for name, taken in times.items():
            added = [a - b for a, b in zip(taken, times["no server"], strict=True)][warm_up:]
            print(
                f"{case:12} {name:14} {median(taken[warm_up:]):7.1f} ms   added: median "
                f"{median(added):6.1f}, 90th percentile {quantiles(added, n=10)[-1]:6.1f}"
            )


def storage(lesson: Any, http: httpx.Client, file: Path) -> None:
    def report(moment: str) -> None:
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            [(ours,)] = database.execute(
                "SELECT (SELECT TOTAL(LENGTH(outline) + LENGTH(events)) FROM agentsteps_logs)"
                " + (SELECT TOTAL(LENGTH(item) + LENGTH(series || digest)) FROM agentsteps_items)"
            )
        thread = http.get("/api/threads/long")  # as the page opens it: this, and the last run
        last = http.get(f"/api/threads/long/runs/{len(thread.json().get('runs', ())) - 1}")
        print(
            f"{moment:12} file {file.stat().st_size / 1e6:7.2f} MB, ours {ours / 1e6:5.2f} MB, "
            f"to open {len(thread.content + last.content) / 1e6:5.3f} MB"
        )

    for turn in range(1, 101):
        ask_view(http, "long", lesson.QUESTIONS[0])
        if turn in (1, 10, 30, 100):
            report(f"{turn} turns")
    http.delete("/api/threads/long").raise_for_status()
    report("deleted")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["first-token", "storage"])
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--peer", type=Path, help="the langgraph command")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        os.environ.pop("CHECKPOINT_URL", None)
        os.environ.update(LLM_MODEL="fake", EMBEDDING_MODEL="fake", LANGSMITH_TRACING="false")
        os.environ.update(AGENTSTEPS_DATA=str(folder), AGENTSTEPS_ENV_FILE=os.devnull)
        lesson = catalog.load(catalog.find("6").path)
        view = stack.enter_context(serving([sys.executable, "-m", "agentsteps", "ui"], folder))
        if options.what == "storage":
            return storage(lesson, view, folder / "threads.sqlite")
        servers: dict[str, Callable] = {"live view": partial(ask_view, view)}
        if options.peer:
            os.environ.update(LANGGRAPH_CLI_NO_ANALYTICS="1", LANGGRAPH_NO_VERSION_CHECK="true")
            project = {"dependencies": ["."], "graphs": {"agent": "./peer.py:graph"}}
            (folder / "langgraph.json").write_text(json.dumps(project), encoding="utf-8")
            (folder / "peer.py").write_text(PEER_GRAPH, encoding="utf-8")
            command = [str(options.peer.absolute()), "dev", "--no-reload", "--allow-blocking"]
            peer = stack.enter_context(serving(command, folder))
            servers["langgraph dev"] = partial(ask_peer, peer)
        first_token(lesson, servers, options.repeats)


if __name__ == "__main__":
    main()
