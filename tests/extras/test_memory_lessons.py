"""long_term_memory and long_chats, on more than their demonstrations."""

import re

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from langgraph.store.sqlite import SqliteStore

from agentsteps.fake import ScriptedChatModel, call
from tests.extras.helpers import extra


@pytest.fixture
def store():
    with SqliteStore.from_conn_string(":memory:") as store:
        store.setup()
        yield store


def use(store, user, request):
    """The system message that this user's model reads after making the request."""
    lesson = extra("long_term_memory")
    model = ScriptedChatModel([request, lambda sent: sent[0].text])
    return lesson.ask(lesson.build_graph(model, store=store), "go", user)


@pytest.mark.slow
def test_no_user_reads_or_deletes_the_facts_of_another(store):
    users = ["anabel", "ana", "Ana", "ana.b@example.com", "%", "a_a", "아나"]
    for number, user in enumerate(users):
        read = use(store, user, call("save_fact", topic=f"t{number}", fact=f"secret{number}"))
        assert re.findall(r"secret\d", read) == [f"secret{number}"]
    use(store, "ana", call("delete_fact", topic="t0"))
    assert "secret0" in use(store, "anabel", call("delete_fact", topic="unknown"))


def test_more_than_ten_facts_are_recalled(store):
    lesson = extra("long_term_memory")
    for number in range(12):
        store.put(lesson.namespace(lesson.Context("ana")), f"t{number}", {"fact": "secret"})
    assert use(store, "ana", call("delete_fact", topic="t0")).count("secret") == 11


@pytest.mark.slow
def test_the_first_summary_comes_at_the_sixth_message_and_repeats_nothing(capsys):
    lesson = extra("long_chats")
    model = ScriptedChatModel({re.compile("^Summarise"): ["So far."], re.compile(""): ["Noted."]})
    graph = lesson.build_graph(model, InMemorySaver())
    labels = []
    for number in range(7):
        lesson.ask(graph, f"Message {number}")
        labels.append(re.findall(r"(?m)^\w+", capsys.readouterr().out))
    assert labels == [*[["You", "AI"]] * 5, ["You", "Summary", "AI"], ["You", "AI"]]


@pytest.mark.slow
def test_checkpoints_grow_with_the_square_and_deltas_in_line():
    lesson = extra("long_chats")

    def growth(state_type):
        small, large = (int(lesson.measure(state_type, n).split()[-2]) for n in (15, 30))
        return round(large / small)

    assert (growth(MessagesState), growth(lesson.DeltaState)) == (4, 2)
