import io

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel
from tests.extras.helpers import THREAD, extra, say

lesson = extra("approval")
QUESTION = lesson.QUESTIONS[0]


@pytest.fixture(autouse=True)
def nothing_changed_yet():
    lesson.CHANGES.clear()


def resume(graph, *decisions):
    return graph.invoke(Command(resume={"decisions": list(decisions)}), THREAD)["messages"]


def test_approval_after_a_restart_runs_the_tool_once(tmp_path):
    path = str(tmp_path / "threads.sqlite")
    with SqliteSaver.from_conn_string(path) as saver:
        say(lesson.build_graph(chat_model(), saver), QUESTION)
    assert lesson.CHANGES == []
    with SqliteSaver.from_conn_string(path) as saver:
        graph = lesson.build_graph(chat_model(), saver)
        assert "now 5000" in resume(graph, {"type": "approve"})[-1].text
        resume(graph, {"type": "approve"})  # a second click
    assert lesson.CHANGES == [("acme", 5000)]


def test_parallel_calls_each_get_their_own_decision():
    calls = [
        {"name": "set_limit", "args": {"customer": c, "per_minute": 1}, "id": c} for c in "abc"
    ]
    graph = lesson.build_graph(ScriptedChatModel([AIMessage("", tool_calls=calls), "Done"]))
    say(graph, "go")
    reject = {"type": "reject", "message": "Too low."}
    _, request, *results, _ = resume(graph, {"type": "approve"}, reject, lesson.edit(calls[2], 9))
    assert sorted(lesson.CHANGES) == [("a", 1), ("c", 9)]
    assert [call["args"]["per_minute"] for call in request.tool_calls] == [1, 1, 9]
    by_id = {result.tool_call_id: result.text for result in results}
    assert sorted(by_id) == ["a", "b", "c"]
    assert "Too low." in by_id["b"]


def test_the_request_has_the_shape_of_the_ready_made_middleware():
    review = {"allowed_decisions": lesson.CHOICES, "description": lesson.set_limit.description}
    middleware = [HumanInTheLoopMiddleware({"set_limit": review})]
    theirs = create_agent(
        chat_model(), [lesson.set_limit], middleware=middleware, checkpointer=InMemorySaver()
    )
    requests = []
    for graph in (theirs, lesson.build_graph(chat_model())):
        say(graph, QUESTION)
        requests.append(graph.get_state(THREAD).interrupts[0].value)
    assert requests[0] == requests[1]


@pytest.mark.parametrize(
    ("typed", "terminal", "changes"),
    [
        ("Y\n", True, [("acme", 5000)]),
        ("70\n", True, [("acme", 70)]),
        ("\n", True, []),
        ("", True, []),  # Ctrl-D
        ("y\n", False, []),
    ],
)
def test_only_a_person_at_a_terminal_approves(typed, terminal, changes, monkeypatch):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: terminal
    monkeypatch.setattr("sys.stdin", keyboard)
    lesson.ask(lesson.build_graph(chat_model()), QUESTION)
    assert changes == lesson.CHANGES
