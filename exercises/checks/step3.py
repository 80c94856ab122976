import math
import re

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import add, calls, expect, multiply, offered, predicted, results, texts


def own_tool(answer):
    tool = answer.seconds_to_wait
    expect(
        isinstance(tool, BaseTool),
        "`seconds_to_wait` is still a plain function, not a tool with a schema to show a model.",
    )
    expect(
        len(tool.description.split()) >= 3,
        "The model chooses a tool by its description. Say in a sentence what this one does.",
        the_model_would_read=tool.description,
    )
    for name in ("tokens_needed", "refill_per_second"):
        expect(name in tool.args, f"The tool should keep its argument `{name}`.")
        kinds = {kind.get("type") for kind in tool.args[name].get("anyOf", [tool.args[name]])}
        expect(
            kinds <= {"integer", "number"},
            f"The schema does not tell the model that `{name}` is a number, so it may send words.",
            the_schema_says=tool.args[name],
        )
        expect(
            "number" in kinds or name == "tokens_needed",
            "A bucket may refill at 0.5 tokens per second, but the schema allows only whole rates.",
        )
    for tokens, rate in [(10, 4), (3, 0.5), (90, 12), (1, 8), (1, 400)]:
        waited = tool.invoke({"tokens_needed": tokens, "refill_per_second": rate})
        numbers = re.findall(r"-?\d+\.?\d*", str(waited))  # "2.5 seconds" is as good as 2.5
        expect(
            any(math.isclose(float(number), tokens / rate) for number in numbers),
            f"For {tokens} tokens at {rate} per second, the tool should return {tokens / rate}, "
            "with no rounding.",
            it_returned=waited,
        )


def call_id(answer):
    limits = {"free": "60", "team": "600", "business": "6000"}
    for plans in [
        {"call_a1": "free", "call_b2": "team"},
        {"call_x": "business", "call_y": "free", "call_z": "business"},
    ]:
        requests = [{"name": "plan_limit", "args": {"plan": p}, "id": i} for i, p in plans.items()]
        returned = answer.run_calls(AIMessage("", id="message_7", tool_calls=requests))
        expect(
            isinstance(returned, list)
            and len(returned) == len(plans)
            and all(isinstance(result, ToolMessage) for result in returned),
            f"The model made {len(plans)} calls, so it needs a list of {len(plans)} ToolMessages.",
            you_returned=returned,
        )
        answered = {result.tool_call_id: result.text for result in returned}
        expect(
            set(answered) == set(plans),
            "The model cannot tell which result answers which call: the ids do not match.",
            the_calls_have_the_ids=list(plans),
            your_results_answer=[result.tool_call_id for result in returned],
        )
        expect(
            answered == {i: limits[plan] for i, plan in plans.items()},
            "Each id should carry what the tool returned for that call.",
            the_calls_asked_about=plans,
            your_results_say=answered,
        )


def one_round(answer):
    for question, request, values in [
        ("What is 3 + 4?", call("add", a=3, b=4), ["7.0"]),
        (
            "6 * 7, and 1 + 1?",
            calls(call("multiply", a=6, b=7), call("add", a=1, b=1)),
            ["42.0", "2.0"],
        ),
    ]:
        final = f"I make it {' and '.join(values)}."
        model = ScriptedChatModel([request, final])
        returned = answer.answer(model, [add, multiply], question)
        expect(model.received, "The model was never called.")
        expect(
            offered(model.received[0]) == {"add", "multiply"},
            "The model was not told about the tools, so a real one could never ask for them. "
            "bind_tools does not change the model: it returns a new one, which you must use.",
        )
        expect(
            len(model.received) == 2,
            "The model asked for a tool, but never saw the tool's result: it was not called again.",
        )
        sent = model.received[1]
        expect(question in texts(sent), "The second call lacks the question.", it_was_sent=sent)
        expect(
            sorted(results(sent)) == sorted(values),
            "The model never saw the result of each of its calls, as a ToolMessage.",
            the_tools_return=values,
            the_model_was_sent=sent,
        )
        asked = getattr(sent[-len(values) - 1], "tool_calls", [])
        expect(
            asked,
            "The results answer calls that are not in the list. The model remembers nothing: its "
            "own reply, with the calls, must come just before them.",
            it_was_sent=sent,
        )
        expect(
            {m.tool_call_id: m.text for m in sent if m.type == "tool"}
            == {c["id"]: value for c, value in zip(asked, values, strict=True)},
            "Each result must carry the id of the call that it answers.",
        )
        expect(returned == final, "Return the text of the model's last reply.", got=returned)

    model = ScriptedChatModel(["Paris.", "As I said, Paris."])
    returned = answer.answer(model, [add, multiply], "What is the capital of France?")
    expect(len(model.received) == 1, "The model answered without a tool, yet it was asked again.")
    expect(returned == "Paris.", "With no tool call, return the first reply's text.", got=returned)


def predict_request(answer):
    model = ScriptedChatModel([call("block_key", key="k-42"), "Done."])
    answer.experiment(model)
    seen = str([(texts(sent), sent.tools) for sent in model.received])
    predicted(
        answer,
        "KEYS_IN_BLOCKED_AFTERWARDS",
        len(answer.blocked),
        "A tool call is a request. Which line of `experiment` would run it?",
    )
    predicted(
        answer,
        "MODEL_SAW_THE_WORD_ABUSED",
        "abused" in seen,
        "How does a model know what a tool is for?",
    )
    predicted(
        answer,
        "MODEL_SAW_15_MINUTES",
        "15 minutes" in seen,
        "The model is sent the tool's schema. Is the body of the function a part of that?",
    )
