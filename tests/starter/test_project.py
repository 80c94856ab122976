"""A new project, in processes of its own. .ci/starter sets the two variables below, to test
the wheel's project in a clean environment."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import httpx
import pytest

from agentsteps.new_project import new_project

PYTHON = os.environ.get("STARTER_PYTHON", sys.executable)
PROJECT = os.environ.get("STARTER_PROJECT")
TICKET = {"text": "Open a ticket: my forecasts are empty."}
# Added to open_ticket: it counts its runs, and cannot finish while the file `hold` exists.
WATCHED = """    import os, time
    with open("runs", "a") as runs:
        runs.write("x")
    while os.path.exists("hold"):
        time.sleep(0.05)
"""


@pytest.fixture
def project(tmp_path):
    if PROJECT:
        return shutil.copytree(PROJECT, tmp_path / "내 agent")
    pytest.importorskip("langgraph.checkpoint.postgres")
    new_project(str(tmp_path / "내 agent"))
    return tmp_path / "내 agent"


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


def python(project, *arguments):
    done = subprocess.run([PYTHON, *arguments], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.slow
def test_its_own_tests_and_the_hard_cases_pass(project):
    shutil.copy(Path(__file__).with_name("hard_cases.py"), project / "test_hard_cases.py")
    assert "passed" in python(project, "-m", "pytest", "-q", "--tb=short")


@pytest.mark.slow
def test_its_tests_pass_after_one_line_additions(project):
    agent = project / "agent.py"
    edit(
        agent, "    topic:", "    sure: bool\n    steps: list[str]\n    due: str | None\n    topic:"
    )
    kinds = "Mood = enum.Enum('Mood', 'calm angry')\nclass Place(BaseModel):\n    mood: Mood\n"
    edit(agent, "class Answer(", f"import enum\n{kinds}class Answer(")
    edit(agent, "    topic:", "    mood: Mood\n    place: Place\n    topic:")
    edit(
        agent,
        "TOOLS = [",
        'def today() -> str:\n    "The day."\n    return "Monday"\nTOOLS = [today, ',
    )
    edit(agent, "import settings", "import settings\nimport langchain.agents.middleware as m")
    added = (
        "m.TodoListMiddleware(), m.PIIMiddleware('email'), m.ToolCallLimitMiddleware(run_limit=9),"
    )
    added += "m.SummarizationMiddleware(settings.chat_model(), trigger=('tokens', 9000)),"
    edit(agent, "PrepareRequest(),", f"PrepareRequest(), {added}")
    assert "passed" in python(project, "-m", "pytest", "-q", "--tb=short")


def wait_for(condition):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.1)
    pytest.fail("It never happened.")


@contextmanager
def serving(*command, cwd=None, key="none"):
    """Yields a client of the server, and ends the server as a crash would."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen([*command, "--port", str(port)], cwd=cwd)
    headers = {"Authorization": f"Bearer {key}"}
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=180
        ) as client:
            wait_for(lambda: process.poll() is not None or client.get("/"))
            assert process.poll() is None
            yield client
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def model_server(project):
    with serving(sys.executable, "-m", "agentsteps", "serve") as model:
        edit(project / ".env", ":8766", f":{model.base_url.port}")
        yield


@pytest.fixture(
    params=[
        pytest.param("sqlite", marks=pytest.mark.slow),
        pytest.param("postgres", marks=pytest.mark.postgres),
    ]
)
def start(request, project, model_server):
    """start() runs the project's real server on `agentsteps serve`, for one new user."""
    if request.param == "postgres":
        edit(
            project / ".env", "# POSTGRES_URL=", f"POSTGRES_URL={os.environ['TEST_POSTGRES_URL']} #"
        )
    edit(project / "tools.py", "    number = ", f"{WATCHED}    number = ")
    key = python(project, "users.py", uuid4().hex)
    yield lambda: serving(PYTHON, "-m", "uvicorn", "server:app", cwd=project, key=key)
    assert (project / "data").exists() == (request.param == "sqlite")


def events(response):
    lines = response.raise_for_status().text.split("\n")
    values = [line.split(": ", 1)[1] for line in lines if line.startswith(("event", "data"))]
    return dict(zip(values[::2], map(json.loads, values[1::2]), strict=True))


def approval(client, thread):
    [pause] = events(client.post(f"/threads/{thread}/messages", json=TICKET))["paused"]
    return {"id": pause["id"], "reply": {"decisions": [{"type": "approve"}]}}


def test_an_approved_call_runs_once_through_restarts_races_and_crashes(project, start):
    hold, runs = project / "hold", project / "runs"
    runs.touch()
    with start() as client:
        question = {"text": "How much does the Meadow plan cost?"}
        result = events(client.post("/threads/price/messages", json=question))
        assert result["answer"] == {
            "text": "The Meadow plan costs $29 a month.",
            "topic": "billing",
        }
        assert result["answer"]["text"].endswith(result["token"])
        yes = {name: approval(client, name) for name in ("restart", "race", "leave", "crash")}
    assert runs.read_text() == ""

    def approve(client, thread):
        return client.post(f"/threads/{thread}/resume", json=yes[thread])

    with start() as client:
        assert "Opened ticket" in events(approve(client, "restart"))["answer"]["text"]
        assert approve(client, "restart").status_code == 409
        assert runs.read_text() == "x"

        with start() as other, ThreadPoolExecutor(6) as pool:  # a second process, same database
            tries = pool.map(approve, [client, other] * 3, ["race"] * 6)
            assert sorted(each.status_code for each in tries) == [200, *[409] * 5]
            assert runs.read_text() == "xx"

            hold.touch()
            with other.stream("POST", "/threads/leave/resume", json=yes["leave"]):
                wait_for(lambda: runs.read_text() == "xxx")
            for each in (client, other):  # the client has left, and the run goes on
                assert "busy" in approve(each, "leave").text
                assert "busy" in each.post("/threads/leave/messages", json=TICKET).text
            hold.unlink()
            assert (
                "Opened" in wait_for(lambda: client.get("/threads/leave").json()["answer"])["text"]
            )

            hold.touch()
            with other.stream("POST", "/threads/crash/resume", json=yes["crash"]):
                wait_for(lambda: runs.read_text() == "xxxx")
        hold.unlink()
        wait_for(lambda: "No pause" in approve(client, "crash").text)
        listed = client.post("/threads/crash/messages", json={"text": "Which tickets do I have?"})
        assert events(listed)["answer"]["text"].count("forecasts") == 3
        assert runs.read_text() == "xxxx"


@pytest.mark.slow
def test_a_silent_model_ends_in_an_error_that_names_the_setting(project, server):
    server.queue = [server.silence]
    edit(project / ".env", "http://127.0.0.1:8766", server.url)
    edit(project / ".env", "MODEL_TIMEOUT=600", "MODEL_TIMEOUT=0.2")
    key = python(project, "users.py", "alice")
    with serving(PYTHON, "-m", "uvicorn", "server:app", cwd=project, key=key) as client:
        result = events(client.post("/threads/1/messages", json=TICKET))
    assert "MODEL_TIMEOUT" in result["error"]["detail"]


@pytest.mark.slow
def test_it_runs_in_the_live_view(project, model_server, capfd):
    def run(**body):
        lines = view.post("/api/threads/1/runs", json=body).raise_for_status().text.splitlines()
        return json.loads([line for line in lines if line.startswith("data: ")][-1][6:])

    target = str(project / "langgraph.json")
    with serving(sys.executable, "-m", "agentsteps", "ui", target, "--no-browser") as view:
        graph = f"{project.resolve() / 'agent.py'}:make_graph"
        [pause] = run(graph=graph, message=TICKET["text"], context={"user": "alice"})["interrupts"]
        end = run(resume={pause["id"]: {"decisions": [{"type": "approve"}]}})
        assert end["status"] == "done"
        assert "Opened ticket" in json.dumps(end)
        assert "$29" in json.dumps(run(message="How much does the Meadow plan cost?"))
    assert "unregistered type" not in capfd.readouterr().err
