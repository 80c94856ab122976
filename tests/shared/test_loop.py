"""A bad day for the agent loop, through the command line and the real ChatOpenAI."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver

import step5_react_agent as step5
from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.lesson import catalog
from tests.mock_server import completion

DONE = completion("Done.")
each_agent = pytest.mark.parametrize("step", ["5", "6"])


def results(request):
    messages = request.body["messages"]
    return {m["tool_call_id"]: m["content"] for m in messages if m["role"] == "tool"}


@each_agent
def test_an_endless_loop_stops_and_the_chat_goes_on(step, run, gateway):
    def loop_until_asked_again(request):
        asked_again = request.body["messages"][-1]["content"] == "Again"
        return DONE if asked_again else completion(calls=[(f"c{len(gateway.requests)}", "x", "{}")])

    gateway.queue = [loop_until_asked_again]

    ran = run(step, "--chat", typed="Loop\nAgain\n")

    assert ran.code == 0
    assert "budget" in ran.out
    assert ran.out.endswith("Done.\n")
    assert len(gateway.requests) <= 11


@each_agent
def test_the_budget_holds_at_every_entry_point(step):
    model = ScriptedChatModel({"Loop": [call("x")] * 99})
    graph = catalog.load(catalog.find(step).path).build_graph(model)
    question = {"messages": ["Loop"]}

    async def last_event():
        return [event async for event in graph.astream_events(question)][-1]["data"]["output"]

    in_a_pipe = (graph | (lambda state: state)).invoke(question)
    for state in (graph.invoke(question), in_a_pipe, asyncio.run(last_event())):
        assert "budget" in state["messages"][-1].text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("divide", '{"a": 1, "b": 0}'),
        ("no_such_tool", '{"a": 1, "b": 2}'),
        ("add", '{"a": "one"}'),
        ("add", '{"a": 1}{"a": 2}'),
        ("add", "a=1, b=2"),
    ],
)
@pytest.mark.parametrize("beside", [[], [("good", "add", '{"a": 1, "b": 2}')]])
@pytest.mark.parametrize("streamed", [True, False])
def test_every_bad_call_gets_an_error_result(name, arguments, beside, streamed, gateway):
    gateway.queue = [completion(calls=[("bad", name, arguments), *beside]), DONE]

    state = step5.build_graph(chat_model(streaming=streamed)).invoke({"messages": ["Go"]})

    sent = results(gateway.requests[-1])
    assert sent.pop("bad").startswith("Error")
    assert sent == ({"good": "3.0"} if beside else {})
    assert state["messages"][-1].text == "Done."


def test_a_call_cut_off_by_the_length_limit_does_not_run(run, gateway):
    gateway.queue = [completion(calls=[("cut", "add", '{"a":1,"b":2')], finish="length"), DONE]

    ran = run("5", "Add 1 and 25")

    assert "cut off" in results(gateway.requests[-1])["cut"]
    assert "3.0" not in ran.out


def test_a_thread_stopped_between_call_and_result_still_works():
    model = ScriptedChatModel([call("add", a=1, b=2), lambda sent: sent[-2].text])
    graph = step5.build_graph(model, InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": ["Go"]}, config, interrupt_before=["tools"])

    state = graph.invoke({"messages": ["Never mind"]}, config)

    assert state["messages"][-1].text.startswith("Outcome unknown")


@each_agent
def test_a_long_chat_is_trimmed_and_survives_an_oversized_question(step, run, gateway, monkeypatch):
    monkeypatch.setenv("LLM_CONTEXT_TOKENS", "600")
    gateway.queue = [DONE]
    questions = [f"{n} " + "질문 " * 10 for n in range(8)]

    ran = run(step, "--chat", typed="\n".join(["word " * 900, *questions]))

    roles = [message["role"] for message in gateway.requests[-1].body["messages"]]
    assert roles[:2] == ["system", "user"]
    assert 1 < roles.count("user") < 8
    assert len(gateway.requests) == 8
    assert ran.code == 1
    assert "Shorten it" in ran.err


@pytest.mark.parametrize("step", "123456")
def test_an_empty_reply_is_said_to_be_empty(step, run, gateway):
    gateway.queue = [completion("")]

    assert "wrote nothing" in run(step, "Go").out


@each_agent
def test_a_call_written_as_text_points_to_the_text_lesson(step, run, gateway):
    gateway.queue = [completion('<tool_call>{"name": "add", "arguments": {}}</tool_call>')]

    ran = run(step, "Go")

    assert ran.code == 1
    assert "text_react" in ran.err
