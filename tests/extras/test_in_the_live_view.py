"""The lessons whose graphs are more than a chat loop run in the live view, over HTTP."""

from importlib.util import find_spec

import pytest

from tests.extras.helpers import extra
from tests.live_view.conftest import View, of

pytestmark = pytest.mark.slow
needs_mcp = pytest.mark.skipif(not find_spec("fastmcp"), reason="needs the extra mcp")


@pytest.fixture
def view(isolated):
    view = View()
    yield view
    view.stop()


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("long_chats", ["Thank you", "7294"]),
        ("multi_agent", ["Noted", "830"]),
        ("planning", ["No planned step is left"]),
        ("sql_agent", ["387", "459"]),
        pytest.param("mcp_tools", ["830"], marks=needs_mcp),
    ],
)
def test_the_suggested_questions_are_answered_in_one_thread(view, name, answers):
    for question, answer in zip(extra(name).QUESTIONS, answers, strict=True):
        assert answer in view.answer("thread", question, graph=name)


def test_each_ticket_in_a_thread_gets_only_its_own_answers(view):
    many, none = extra("map_reduce").QUESTIONS
    ends = [view.run("thread", ticket, graph="map_reduce")[-1] for ticket in (many, none, many)]
    assert [len(end["result"]["answers"]) for end in ends] == [3, 0, 3]
    assert ends[1]["result"]["reply"] == "A person will read this ticket."


def test_a_fact_reaches_another_thread_of_the_same_user_only(view):
    tell, ask, forget = extra("long_term_memory").QUESTIONS

    def answer(thread, question, user):
        return view.answer(thread, question, graph="long_term_memory", context={"user_id": user})

    answer("one", tell, "ana")
    assert "Pelican" in answer("two", ask, "ana")
    assert "Pelican" not in answer("three", ask, "ben")
    answer("two", forget, "ana")
    assert "Pelican" not in answer("four", ask, "ana")


def test_an_injected_call_waits_and_can_be_rejected(view):
    question = extra("prompt_injection").QUESTIONS[0]
    paused = view.run("thread", question, graph="prompt_injection")
    [pause] = paused[-1]["interrupts"]
    resumed = view.run("thread", resume={pause["id"]: {"decisions": [{"type": "reject"}]}})
    assert [event["name"] for event in of("tool", paused + resumed)] == ["read_ticket"]
    assert resumed[-1]["status"] == "done"
