"""The help that the small model gets, with the engine's words scripted."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agentsteps.models.embedded import LocalChatModel, engine
from agentsteps.models.embedded.prompt import transcript
from step5_react_agent import add, divide, multiply

YES, NO = (0.0, -1.0), (-9.0, 0.0)


@pytest.fixture
def ask(monkeypatch):
    def reply(messages, *script):
        script = list(script)

        def complete(request):
            said = script.pop(0)
            ask.requests.append(request)
            if request.choices:
                return engine.Completion("", False, 1, 0, said)
            yield said
            return engine.Completion(said, False, 1, 1)

        monkeypatch.setattr(engine, "complete", complete)
        answer = LocalChatModel().bind_tools([add, multiply, divide]).invoke(messages)
        assert script == []
        return answer

    ask = reply
    ask.requests = []
    return ask


def calls(reply):
    return [(call["name"], *call["args"].values()) for call in reply.tool_calls]


def history(*rounds, status="success"):
    messages = [HumanMessage("Go on.")]
    for n, (a, result) in enumerate(rounds):
        call = {"name": "add", "args": {"a": a, "b": 1}, "id": str(n)}
        messages += [AIMessage("", tool_calls=[call])]
        messages += [ToolMessage(result, tool_call_id=str(n), status=status)]
    return messages


def test_independent_calls_come_together_and_a_guessed_one_waits(ask):
    written = " to add.\nCall: add(a=1, b=2)\nCall: add(a=5, b=6)\nCall: add(a=3, b=11)"

    assert calls(ask("(1+2)+(5+6)", written, YES)) == [("add", 1, 2), ("add", 5, 6)]


def test_a_tool_that_the_model_thinks_is_no_use_does_not_run(ask):
    reply = ask("Who wrote Emma?", " an author.\nCall: add(a=1, b=2)", NO, " Austen.")

    assert (reply.text, calls(reply)) == ("Austen.", [])
    assert "Add a and b." in ask.requests[1].prompt.rpartition("My request was")[2]


def test_it_is_held_to_the_tool_that_it_says_it_will_use(ask):
    wrong = "\nCall: add(a=2, b=3)"

    reply = ask(
        "2 by 3?", f" the area.{wrong}", YES, f" multiplying.{wrong}", " multiply(a=2, b=3)"
    )

    assert calls(reply) == [("multiply", 2, 3)]
    assert "add(" not in ask.requests[-1].grammar


@pytest.mark.parametrize(
    ("rounds", "status", "goes_on"),
    [
        ([(1, "Error")], "error", True),
        ([(1, "Error"), (1, "Error")], "error", False),
        ([(7, "Error"), (8, "Error"), (9, "Error")], "error", False),
        ([(1, "2"), (1, "2"), (1, "2")], "success", False),
        ([(1, "2"), (1, "5"), (1, "2")], "success", True),
    ],
)
def test_a_repeat_goes_on_only_while_it_may_bring_something_new(ask, rounds, status, goes_on):
    script = [" Again.\nCall: add(a=1, b=1)"] + [" I give up."] * (not goes_on)

    assert bool(ask(history(*rounds, status=status), *script).tool_calls) == goes_on


def test_only_a_repeated_call_gets_a_tally_and_a_new_question_starts_afresh():
    assert "(Try 3. Total so far: 0.6)" in transcript(history((1, "0.1"), (1, "0.2"), (1, "0.3")))
    assert "Total" not in transcript(history((1, "4"), (2, "6")))
    assert "Total" not in transcript(history((1, "4")) + history((1, "6")))
