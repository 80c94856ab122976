"""Step 3: the model only asks; your code runs the tool."""

import pytest
from langchain_core.tools import tool

import step3_tools as step3
from agentsteps.fake import ScriptedChatModel, call


def test_the_model_is_sent_names_docstrings_and_types():
    model = ScriptedChatModel(["Hello."])

    step3.ask(model, "Hi")

    schemas = {t["function"]["name"]: t["function"] for t in model.received[0].tools}
    assert list(schemas) == ["describe_algorithm", "recommend_algorithm", "max_requests"]
    assert schemas["max_requests"]["description"] == step3.max_requests.func.__doc__
    assert schemas["max_requests"]["parameters"]["properties"]["capacity"] == {"type": "integer"}


def test_a_tool_needs_a_docstring():
    def undocumented(a: int) -> int:
        return a

    with pytest.raises(ValueError, match="docstring"):
        tool(undocumented)


def test_the_result_goes_back_under_the_id_of_its_call():
    request = call("max_requests", capacity=10, refill_per_second=0.29, seconds=100)
    model = ScriptedChatModel([request, lambda sent: f"At most {sent.results[0]}."])

    *_, asked, result, answer = step3.ask(model, "How many?")

    assert result.tool_call_id == asked.tool_calls[0]["id"]
    assert answer.text == "At most 39."


def test_a_question_that_needs_no_tool_takes_one_model_call():
    model = ScriptedChatModel(["Hello."])

    assert step3.ask(model, "Hi")[-1].text == "Hello."
    assert len(model.received) == 1


@pytest.mark.parametrize("mistake", [call("no_such_tool"), call("describe_algorithm", name="?")])
def test_a_wrong_call_becomes_an_error_result(mistake):
    *_, result, _ = step3.ask(ScriptedChatModel([mistake, "Sorry."]), "Go")

    assert result.status == "error"
