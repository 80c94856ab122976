import asyncio
from collections import Counter

import pytest
from langchain_core.messages import HumanMessage, ToolMessage

from agentsteps.fake import OffScriptError, ScriptedChatModel, call
from agentsteps.models.scripted import all_scripts
from agentsteps.tools import calculator


def test_it_streams_a_call_and_records_the_tools_it_was_offered():
    model = ScriptedChatModel([call("calculator", expression="1+1")])

    first, *rest = model.bind_tools([calculator]).stream("Go")

    assert sum(rest, first).tool_calls[0]["args"] == {"expression": "1+1"}
    assert model.received[0].tools[0]["function"]["name"] == "calculator"


def test_it_works_async_and_honours_stop():
    async def both(model):
        whole = await model.ainvoke("Go", stop=["two"])
        return whole.text, [chunk.text async for chunk in model.astream("Go") if chunk.text]

    assert asyncio.run(both(ScriptedChatModel(["one two"] * 2))) == ("one ", ["one", " two"])


def test_it_says_that_it_is_scripted():
    assert "scripted" in ScriptedChatModel(["Hi"]).invoke("Go").response_metadata["model_name"]


@pytest.mark.parametrize("script", [[], {"Another question": ["Hi"]}])
def test_it_fails_loudly_off_script(script):
    with pytest.raises(OffScriptError, match="script"):
        ScriptedChatModel(script).invoke("Go")


def test_a_result_under_the_wrong_id_is_no_result():
    model = ScriptedChatModel([call("add"), lambda sent: sent.results[0]])
    history = [HumanMessage("Go"), model.invoke("Go"), ToolMessage("7", tool_call_id="wrong")]

    with pytest.raises(OffScriptError, match="result for each"):
        model.invoke(history)


def test_no_question_is_scripted_twice():
    counts = Counter(question for script in all_scripts() for question in script)

    assert [question for question, count in counts.items() if count > 1] == []
