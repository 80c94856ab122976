"""Step 4: state, nodes, edges and a reducer."""

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

import step4_graph_basics as step4
from agentsteps.fake import ScriptedChatModel


def texts(state):
    return [message.text for message in state["messages"]]


def thread(name):
    return {"configurable": {"thread_id": name}}


@pytest.mark.parametrize(
    ("state_type", "kept"), [(step4.ForgetfulState, ["Hello."]), (step4.State, ["Hi", "Hello."])]
)
def test_only_a_reducer_keeps_the_history(state_type, kept):
    graph = step4.build_smallest_graph(ScriptedChatModel(["Hello."]), state_type)

    assert texts(graph.invoke({"messages": [HumanMessage("Hi")]})) == kept


def test_a_message_with_a_known_id_replaces_the_old_one():
    graph = step4.build_graph(ScriptedChatModel(["Hello."]), InMemorySaver())
    graph.invoke({"messages": [HumanMessage("Hi", id="1")]}, thread("a"))

    graph.update_state(thread("a"), {"messages": [HumanMessage("Hey", id="1")]})

    assert texts(graph.get_state(thread("a")).values) == ["Hey", "Hello."]


@pytest.mark.parametrize(("text", "node"), [("Hi", "chatbot"), ("Recap", "recap")])
def test_the_conditional_edge_picks_one_node(text, node):
    graph = step4.build_graph(ScriptedChatModel(["Hello."]))

    updates = graph.stream({"messages": [text]}, stream_mode="updates")

    assert [name for update in updates for name in update] == [node]


def test_the_stream_gives_the_words_and_then_the_update(capsys):
    step4.ask(step4.build_graph(ScriptedChatModel(["Hello there."])), "Hi")

    *_, words, update = capsys.readouterr().out.splitlines()
    assert words.endswith("Hello there.")
    assert "chatbot" in update


def test_a_checkpointer_keeps_each_thread_apart():
    graph = step4.build_graph(ScriptedChatModel(["Hello."]), InMemorySaver())
    graph.invoke({"messages": ["Hi"]}, thread("a"))

    assert texts(graph.invoke({"messages": ["recap"]}, thread("a")))[-1] == "You asked: Hi"
    assert "nothing yet" in texts(graph.invoke({"messages": ["recap"]}, thread("b")))[-1]
