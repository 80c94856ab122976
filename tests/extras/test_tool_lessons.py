"""sql_agent, mcp_tools and prompt_injection, on more than their demonstrations."""

import asyncio
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.lesson import catalog
from tests.extras.helpers import extra
from tests.mock_server import completion

needs_mcp = pytest.mark.skipif(not find_spec("fastmcp"), reason="needs the extra mcp")


@pytest.fixture
def database(tmp_path):
    return shutil.copy(extra("sql_agent").sample_database(), tmp_path / "내 data #1%.sqlite")


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE traffic",
        "WITH t AS (SELECT 1) DELETE FROM traffic",
        "SELECT 1; DROP TABLE traffic",
        "PRAGMA user_version = 7",
        "ATTACH '{folder}/other' AS other",
        "VACUUM INTO '{folder}/copy'",
        "SELECT zeroblob(5000000)",
        "SELECT \0",
    ],
)
def test_sql_that_does_more_than_read_is_an_error_and_changes_no_file(database, sql):
    before = database.read_bytes()
    assert extra("sql_agent").read(database, sql.format(folder=database.parent)).startswith("SQL e")
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)


def test_a_read_may_mention_delete(database):
    sql = "WITH t AS (SELECT * FROM traffic) SELECT 'delete', COUNT(*) FROM t"
    assert extra("sql_agent").read(database, sql) == "[('delete', 6)]"


@pytest.mark.slow
def test_an_earlier_typed_answer_is_never_given_for_a_later_question(capsys):
    lesson = extra("sql_agent")
    typed = {"number": 1, "meaning": "one"}
    script = {
        "typed": [call("Answer", **typed)],
        "prose": ["Hm."],
        "loop": [call("get_schema")] * 9,
    }
    graph = lesson.build_graph(ScriptedChatModel(script))
    answers = [lesson.ask(graph, question) for question in ("typed", "prose", "typed", "loop")]
    assert answers == [typed, None, typed, None]
    assert "Notice  Model call limits exceeded" in capsys.readouterr().out


@pytest.mark.slow
def test_a_model_that_asks_again_after_every_no_is_stopped():
    lesson = extra("prompt_injection")
    lesson.CHANGES.clear()
    model = ScriptedChatModel([call("set_limit", customer="mallory", per_minute=1)] * 30)
    lesson.ask(lesson.build_graph(model), "go")
    assert (len(model.received) <= 11, lesson.CHANGES) == (True, [])


def test_a_call_is_not_shown_again_after_its_decision(run):
    ran = run("prompt_injection", extra("prompt_injection").QUESTIONS[0])
    assert (ran.out.count("Call    set_limit("), ran.out.count("Error   User rejected")) == (1, 1)


def test_a_missing_mcp_package_is_explained_before_any_model_is_fetched(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastmcp.client.transports", None)
    monkeypatch.setattr(extra("mcp_tools"), "prepare_model", lambda: pytest.fail("too early"))
    ran = run("mcp_tools")
    assert (ran.code, "pip install" in ran.err, "langchain[mcp]" in ran.err) == (1, True, True)


@needs_mcp
@pytest.mark.slow
def test_the_mcp_demonstration_is_quiet_and_right(tmp_path):
    command = [sys.executable, catalog.find("mcp_tools").path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    for shown in ("plan_limit(plan): Look up", "NotImplementedError", "6200 requests", "Right."):
        assert shown in done.stdout
    assert (done.returncode, "Warning" in done.stderr, "Traceback" in done.stderr) == (0, 0, 0)


@needs_mcp
@pytest.mark.slow
def test_a_useless_model_earns_no_success_with_mcp(gateway, capsys):
    gateway.queue = [completion("No idea.")]
    extra("mcp_tools").demo(chat_model())
    assert "Wrong: the server says 830." in capsys.readouterr().out


@needs_mcp
@pytest.mark.slow
def test_an_mcp_chat_goes_on_and_remembers(run, gateway):
    ran = run(
        "mcp_tools", "Which plans are there?", "--chat", typed=extra("mcp_tools").QUESTIONS[0]
    )
    assert (ran.code, "seedling, meadow" in ran.out, "830" in ran.out) == (0, True, True)
    assert [m["role"] for m in gateway.requests[-1].body["messages"]].count("user") == 2


@needs_mcp
@pytest.mark.slow
def test_the_model_reads_the_error_of_an_mcp_tool_in_another_event_loop():
    lesson = extra("mcp_tools")
    model = ScriptedChatModel([call("plan_limit", plan=[1]), lambda sent: sent[-1].status])
    graph = asyncio.run(lesson.build_graph(model))
    assert asyncio.run(lesson.ask(graph, "go"))[-1].text == "error"
