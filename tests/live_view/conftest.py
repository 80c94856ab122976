import json
import os
import threading
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from agentsteps.base.settings import load_settings
from agentsteps.lesson import catalog
from agentsteps.live_view import Server, listen
from agentsteps.live_view.app import create_app
from agentsteps.live_view.database import open_database
from agentsteps.live_view.graphs import Graphs, Source, lesson_sources
from agentsteps.live_view.threads import Threads

AGENTS = Path(__file__).with_name("agents.py")
NAMES = ("agent", "batched", "per_call", "asks", "corrected", "endless", "nested")


class View:
    """The real server, on a free port, in a thread of this process."""

    def __init__(self, url=None):
        self.database_url, self.port = url, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(
            base_url=f"{self.url}/api", timeout=20, limits=limits, verify=False
        )

    def start(self):
        self.database = open_database(self.database_url)
        sources = [Source(name, name, AGENTS, name) for name in NAMES] + lesson_sources()
        graphs = Graphs(sources, self.database.checkpointer)
        app = create_app(graphs, Threads(self.database), "agent", load_settings().banner)
        listener = listen(self.port)
        self.port = listener.getsockname()[1]
        self.server = Server(app)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    def stop(self):
        until(lambda: self.server.started)
        self.server.should_exit = True
        self.thread.join()
        self.database.close()

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def stream(self, thread, message=None, **body):
        body["message"] = message
        with self.http.stream("POST", f"/threads/{thread}/runs", json=body) as response:
            assert response.status_code == 200, response.read()
            lines = response.iter_lines()
            yield (json.loads(line[5:]) for line in lines if line.startswith("data:"))

    def run(self, thread, message=None, **body):
        with self.stream(thread, message, **body) as events:
            return list(events)

    def answer(self, thread, message=None, **body):
        end = self.run(thread, message, **body)[-1]
        assert end["status"] == "done", end
        return end["answer"]

    def refusal(self, thread, **body):
        response = self.http.post(f"/threads/{thread}/runs", json=body)
        return response.status_code, response.json()["detail"]

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def fork(self, thread, step):
        return (
            self.http.post(f"/threads/{thread}/steps/{step}/fork").raise_for_status().json()["id"]
        )


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def of(kind, events):
    return [event for event in events if event["type"] == kind]


@pytest.fixture
def agents():
    return catalog.load(AGENTS)


@pytest.fixture
def probe(agents):
    agents.probe.reset()
    return agents.probe


@pytest.fixture
def postgres_url():
    """An empty database of this test's own."""
    import psycopg

    url, name = os.environ["TEST_POSTGRES_URL"], f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield f"{url.rpartition('/')[0]}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def view(request, probe):
    on_postgres = getattr(request, "param", None) == "postgres"
    view = View(request.getfixturevalue("postgres_url") if on_postgres else None)
    yield view
    probe.release.set()
    view.stop()


on_both_databases = pytest.mark.parametrize(
    "view", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)
