"""Every extra with a tool-calling loop survives what a model, a tool or a user can do to it."""

import asyncio
import json
from dataclasses import dataclass

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from agentsteps.fake import ScriptedChatModel, call
from tests.extras.helpers import THREAD, extra, say
from tests.mock_server import completion

NUMBERS = {"a": 1, "b": 2}
# Each lesson, where one of its tools lives, and good arguments for that tool.
LOOPS = {
    "router": (lambda lesson: lesson.multiply, NUMBERS),
    "prebuilt_agent": (lambda lesson: lesson.divide, NUMBERS),
    "prompt_injection": (lambda lesson: lesson.read_ticket, {}),
    "approval": (lambda lesson: lesson.set_limit, {"customer": "acme", "per_minute": 1}),
    "model_costs": (lambda lesson: lesson.step5.add, NUMBERS),
    "memory": (lambda lesson: lesson.step5.add, NUMBERS),
    "web_search": (lambda lesson: lesson.web_search, {"query": "nginx"}),
}
QUICK = ("router",)  # the rest are left out of a plain run


@dataclass
class Loop:
    lesson: object
    tool: object
    arguments: dict
    result: object = "fine"
    runs: int = 0

    def run_tool(self, **_):
        self.runs += 1
        if isinstance(self.result, BaseException):
            raise self.result
        return (self.result, []) if self.tool.name == "web_search" else self.result

    @property
    def request(self):
        return call(self.tool.name, **self.arguments)

    def start(self, model):
        self.model = model if hasattr(model, "invoke") else ScriptedChatModel(model)
        self.graph = self.lesson.build_graph(self.model, InMemorySaver())

    def ask(self, question):
        """Streamed and async, as the live view runs it. Whatever awaits approval gets it."""
        return asyncio.run(self._ask({"messages": [HumanMessage(question)]}))

    async def _ask(self, given):
        while given:
            async for _ in self.graph.astream(given, THREAD, stream_mode="messages"):
                pass
            state = self.graph.get_state(THREAD)
            waiting = [a for pause in state.interrupts for a in pause.value["action_requests"]]
            given = waiting and Command(resume={"decisions": [{"type": "approve"}] * len(waiting)})
        return state.values["messages"][-1].text


@pytest.fixture(
    params=[n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in LOOPS]
)
def loop(request, monkeypatch):
    lesson = extra(request.param)
    find_tool, arguments = LOOPS[request.param]
    loop = Loop(lesson, find_tool(lesson), arguments)
    monkeypatch.setattr(loop.tool, "func", loop.run_tool)
    return loop


def echo(sent):
    """Fails unless each call has exactly one result."""
    return " | ".join(sent.results)


def test_the_budget_stops_a_loop_and_is_counted_for_each_question(loop):
    loop.start({"loop": [loop.request] * 50, "once": [loop.request, echo]})
    answer = loop.ask("loop")
    assert answer.startswith(("Stopped: no answer", "Model call limits exceeded"))
    assert 2 < len(loop.model.received) <= 15
    assert loop.ask("once") == "fine"


def test_the_model_reads_a_tool_error(loop):
    loop.result = ZeroDivisionError("division by zero")
    loop.start({"go": [loop.request, echo]})
    assert "ZeroDivisionError" in loop.ask("go")


def test_the_model_reads_that_a_tool_is_unknown(loop):
    loop.start({"go": [call("teleport"), echo]})
    assert "teleport" in loop.ask("go")


def test_the_model_reads_that_its_arguments_are_wrong(loop):
    wrong = call(loop.tool.name, **{name: ["wrong"] for name in loop.arguments}, extra=1)
    loop.start({"go": [wrong, lambda sent: sent[-1].status]})
    takes_none = not loop.arguments
    assert (loop.ask("go"), loop.runs) == (("success", 1) if takes_none else ("error", 0))


@pytest.mark.slow
@pytest.mark.parametrize("valid_calls", [0, 1])
@pytest.mark.parametrize("streamed", [False, True])
def test_garbled_arguments_get_a_result(loop, gateway, valid_calls, streamed):
    calls = [("bad", loop.tool.name, '{"a": 1}{"a": 2}')]
    calls += [("good", loop.tool.name, json.dumps(loop.arguments))] * valid_calls
    gateway.queue = [completion(calls=calls), completion("Done")]
    loop.start(chat_model(disable_streaming=not streamed))
    assert loop.ask("go") == "Done"
    sent = gateway.requests[-1].body["messages"]
    assert sorted(m["tool_call_id"] for m in sent if m["role"] == "tool") == [c[0] for c in calls]
    if not streamed:  # from a stream, LangChain takes the first object as the arguments
        assert loop.runs == valid_calls


@pytest.mark.slow
def test_a_call_cut_off_by_the_length_limit_does_not_run(loop, gateway):
    cut = [("cut", loop.tool.name, json.dumps(loop.arguments)[:-1])]
    gateway.queue = [completion(calls=cut, finish="length"), completion("Done")]
    loop.start(chat_model())
    assert (loop.ask("go"), loop.runs) == ("Done", 0)
    assert "cut off" in gateway.requests[-1].body["messages"][-1]["content"]


def test_an_empty_reply_is_not_the_answer(loop):
    loop.start({"go": [""]})
    answer = loop.ask("go")
    assert answer == "" or "wrote nothing" in answer  # the display points out an empty one


def test_a_call_left_open_by_a_stopped_run_is_answered_as_cancelled(loop):
    loop.start({"first": [loop.request], "second": ["Hello"]})
    loop.graph.invoke({"messages": [HumanMessage("first")]}, THREAD, interrupt_before=["tools"])
    assert say(loop.graph, "second")[-1].text == "Hello"
    _, _, request, result, _ = loop.model.received[-1]
    assert result.tool_call_id == request.tool_calls[0]["id"]
    assert (result.text.startswith("Outcome unknown"), loop.runs) == (True, 0)


def test_old_turns_go_whole_and_korean_is_not_undercounted(loop):
    history = []
    for n in range(20):
        request = {"name": loop.tool.name, "args": loop.arguments, "id": f"call{n}"}
        history += [HumanMessage("속도 제한" * 20), AIMessage("", tool_calls=[request])]
        history += [
            {"role": "tool", "content": "fine", "tool_call_id": f"call{n}"},
            AIMessage("ok"),
        ]
    loop.start({"last": ["Hello"]})
    loop.graph.invoke({"messages": [*history, HumanMessage("last")]}, THREAD)
    system, *kept, question = loop.model.received[-1]
    assert (system.type, question.text) == ("system", "last")
    assert 0 < len(kept) < len(history)
    assert [m.type for m in kept] == ["human", "ai", "tool", "ai"] * (len(kept) // 4)


def test_a_huge_result_is_cut_with_a_mark(loop):
    loop.result = "word " * 20_000
    loop.start({"go": [loop.request, lambda sent: f"{len(sent[-1].text)} {sent[-1].text[-40:]}"]})
    length, ending = loop.ask("go").split(" ", 1)
    assert int(length) < 16_000
    assert "cut" in ending


def test_a_huge_question_is_explained_and_the_thread_goes_on(loop):
    loop.start({"short": ["Hello"]})
    try:
        explanation = loop.ask("word " * 20_000)
    except ExplainedError as error:
        explanation = str(error)
    assert "shorten it" in explanation.lower()
    assert loop.ask("short") == "Hello"
