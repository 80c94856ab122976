import json
import os
import shutil
import socket
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import httpx
import pytest

from agentsteps.base.loopback import listen
from agentsteps.live_view import workers
from agentsteps.live_view.app import create_app
from agentsteps.live_view.database import open_database
from agentsteps.live_view.server import Server
from agentsteps.live_view.sources import Source, lesson_sources
from agentsteps.live_view.threads import Threads
from agentsteps.live_view.worker.service import Service

AGENTS, GRAPHS = (Path(__file__).with_name(name) for name in ("agents.py", "graphs.py"))
NAMES = {
    AGENTS: "agent batched per_call asks corrected endless nested",
    GRAPHS: "removals branches handoff bugs strict order fan_out notes shop flow interview delta"
    " made_async made_with_config made_with_store configured typed_answer too_long",
}
SOURCES = [Source(n, n, str(file), n) for file, names in NAMES.items() for n in names.split()]


class InThisProcess:
    """Stands in for the worker's process, which is slow to start and cannot share `probe`."""

    def __init__(self, _environment):
        self.ours, theirs = socket.socketpair()
        self.stdin, self.stdout = self.ours.makefile("wb"), self.ours.makefile("rb")
        self.thread = threading.Thread(target=self.serve, args=[theirs], daemon=True)
        self.thread.start()

    def serve(self, link):
        with link, link.makefile("rb") as requests, link.makefile("wb") as replies:
            service = Service(replies, time.time_ns())
            service.serve(requests)
            if service.loader:
                service.loader.database.close()

    def kill(self):
        with suppress(OSError):
            self.ours.shutdown(socket.SHUT_WR)

    def wait(self):
        self.thread.join()
        self.ours.close()


class View:
    """The real server, on a free port, in a thread of this process."""

    def __init__(self, url=None, sources=SOURCES, docs=None):
        self.database_url, self.sources, self.docs, self.port = url, sources, docs, 0
        self.shell = dict(os.environ)
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(
            base_url=f"{self.url}/api", timeout=60, limits=limits, verify=False
        )

    def start(self):
        self.database = open_database(self.database_url)
        sources = self.sources + lesson_sources()
        self.workers = workers.Workers(sources, self.shell, self.database_url, self.docs)
        app = create_app(self.workers, Threads(self.database), sources[0].name)
        listener = listen(self.port)
        self.port = listener.getsockname()[1]
        self.server = Server(app)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    def stop(self):
        until(lambda: self.server.started)
        self.server.should_exit = True
        self.thread.join()
        for worker in self.workers.all:
            worker.process.wait()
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

    def log(self, thread, run):
        return self.get(f"/threads/{thread}/runs/{run}?whole=true")

    def fork(self, thread, step, **values):
        path = f"/threads/{thread}/steps/{step}/fork"
        return self.http.post(path, json={"values": values}).raise_for_status().json()["id"]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def of(kind, events):
    return [event for event in events if event["type"] == kind]


@pytest.fixture
def agents():
    return import_module("tests.live_view.agents")


@pytest.fixture
def probe(agents):
    agents.probe.reset()
    return agents.probe


@pytest.fixture
def removed():
    graphs = import_module("tests.live_view.graphs")
    graphs.removed.clear()
    graphs.answered.clear()
    return graphs.removed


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
def view(request, probe, monkeypatch):
    monkeypatch.setattr(workers, "launch", InThisProcess)
    on_postgres = getattr(request, "param", None) == "postgres"
    view = View(request.getfixturevalue("postgres_url") if on_postgres else None)
    yield view
    probe.release.set()
    view.stop()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser, view):
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        crashes = []
        page.on("pageerror", lambda error: crashes.append(error))
        page.goto(view.url)
        page.locator(".node").first.wait_for()
        yield page
    assert crashes == []


on_both_databases = pytest.mark.parametrize(
    "view", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)
