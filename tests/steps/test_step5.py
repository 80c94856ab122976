"""Step 5: reason, act, observe, repeat."""

from langgraph.checkpoint.memory import InMemorySaver

import step5_react_agent as step5
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.tools import calculator


def test_each_call_can_use_the_result_of_the_one_before():
    model = ScriptedChatModel(
        [
            call("add", a=3, b=4),
            lambda sent: call("multiply", a=sent.results[-1], b=2),
            lambda sent: call("divide", a=sent.results[-1], b=5),
            lambda sent: f"It is {sent.results[-1]}.",
        ]
    )

    messages = step5.build_graph(model).invoke({"messages": ["Go"]})["messages"]

    assert [m.type for m in messages] == ["human", *["ai", "tool"] * 3, "ai"]
    assert messages[-1].text == "It is 2.8."


def test_subtract_takes_the_second_number_from_the_first():
    model = ScriptedChatModel([call("subtract", a=100, b=37), lambda sent: sent.results[0]])

    assert step5.ask(step5.build_graph(model), "100 minus 37?")[-1].text == "63.0"


def test_the_model_reads_a_tool_error_and_goes_on():
    model = ScriptedChatModel([call("divide", a=1, b=0), lambda sent: sent.results[0]])

    assert "ZeroDivisionError" in step5.ask(step5.build_graph(model), "1 / 0")[-1].text


def test_the_budget_ends_an_endless_loop_and_starts_afresh_with_each_question():
    again = call("add", a=1, b=1)
    model = ScriptedChatModel({"Loop": [again] * 99, "Once": [again, "Two."]})
    graph = step5.build_graph(model, InMemorySaver(), max_rounds=3)

    assert "budget" in step5.ask(graph, "Loop")[-1].text
    assert len(model.received) == 3
    assert step5.ask(graph, "Once")[-1].text == "Two."


def test_the_same_loop_runs_any_tools():
    model = ScriptedChatModel([call("calculator", expression="2^10"), lambda sent: sent.results[0]])

    assert step5.ask(step5.build_graph(model, tools=[calculator]), "Go")[-1].text == "1024"
