"""map_reduce, planning and multi_agent, on more than their demonstrations."""

import re

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from tests.extras.helpers import THREAD, extra, say


def splitter(sent):
    return call("Questions", questions=sent.question.partition("Ticket: ")[2].split())


@pytest.fixture
def tickets():
    script = {re.compile("Ticket"): [splitter], re.compile(""): [lambda s: s.question.upper()]}
    model = ScriptedChatModel(script)
    graph = extra("map_reduce").build_graph(model, InMemorySaver())
    return model, lambda ticket: graph.invoke({"ticket": ticket}, THREAD)["reply"]


def test_answers_keep_their_order_and_stay_with_their_ticket(tickets):
    _, reply_to = tickets
    assert reply_to("c a b a") == "C A B A"
    assert reply_to("d") == "D"


@pytest.mark.parametrize("ticket", ["", "a b c d e f g h i"])
def test_no_questions_or_too_many_go_to_a_person(tickets, ticket):
    model, reply_to = tickets
    assert (reply_to(ticket), len(model.received)) == ("A person will read this ticket.", 1)


PLAN = call("Plan", steps=[{"tool": "set_limit", "customer": "Acme"}])


def test_the_critic_believes_neither_words_nor_failed_calls_and_gives_up():
    attempt = [call("set_limit", customer="acme", per_minute="many"), "All done."]
    model = ScriptedChatModel([PLAN, *attempt * 9])
    last = say(extra("planning").build_graph(model), "go")[-1]
    assert (last.name, last.text) == (
        "notice",
        "Gave up, with this not done: ['set_limit for Acme']",
    )
    assert len(model.received) == 1 + 2 * extra("planning").MAX_ATTEMPTS


@pytest.mark.slow
def test_each_task_gets_its_own_attempts_and_its_own_evidence():
    task = [PLAN, "Done.", "Done.", call("set_limit", customer="acme", per_minute=5), "Done."]
    graph = extra("planning").build_graph(ScriptedChatModel(task * 2), InMemorySaver())
    for _ in range(2):
        notices = [m.text[:8] for m in say(graph, "go") if m.name == "notice"]
        assert notices == ["Plan: ['", "Not done", "Not done", "No plann"]


@pytest.mark.slow
def test_after_a_handoff_the_specialist_keeps_a_valid_conversation():
    lesson, model = extra("multi_agent"), chat_model()
    graph = lesson.build_graph(model, InMemorySaver())
    assert say(graph, lesson.QUESTIONS[0])[-1].name == "desk"
    turn = say(graph, lesson.QUESTIONS[1])
    assert [m.type for m in turn] == ["ai", "tool", "ai", "tool", "ai"]
    assert turn[1].tool_call_id == turn[0].tool_calls[0]["id"]
    assert [m.name for m in say(graph, lesson.QUESTIONS[0])] == ["specialist"]
