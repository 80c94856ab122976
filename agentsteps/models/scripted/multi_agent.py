"""The fake's replies for extras/multi_agent.py. Its tools tell it which agent it is playing."""

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call

_PASSED_ON = "What is the limit on Meadow?"


def _act(sent: Received) -> AIMessage | str:
    tool = sent.tools[0]["function"]["name"]
    if any(c["name"] == tool for m in sent.turn for c in getattr(m, "tool_calls", [])):
        result = sent.results[-1]
        return result if tool == "ask_specialist" else f"It is {result}."
    if tool == "transfer_to_specialist":
        return call(tool)
    if not any("Meadow" in message.text for message in sent):
        return "Which plan are you on?"
    return (
        call(tool, question=_PASSED_ON) if tool == "ask_specialist" else call(tool, plan="Meadow")
    )


SCRIPT: Script = {
    "I am on the Meadow plan.": ["Noted."],
    "What is the rate limit of my plan?": [_act] * 3,
    _PASSED_ON: [_act] * 2,
}
