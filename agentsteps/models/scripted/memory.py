"""The fake's replies for extras/memory.py. It knows what "that" is only if it is sent it."""

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call


def _double_the_last_result(sent: Received) -> AIMessage | str:
    results = [message.text for message in sent if message.type == "tool"]
    return call("multiply", a=float(results[-1]), b=2) if results else "Multiply what by 2?"


def _result(sent: Received) -> str:
    return f"It is {float(sent.results[-1]):g}."


SCRIPT: Script = {
    "What is 3 + 4?": [call("add", a=3, b=4), _result],
    "Multiply that by 2.": [_double_the_last_result, _result],
    "What is 20 + 5?": [call("add", a=20, b=5), _result],
    "Add 5 and 6, then multiply the sum by 3.": [
        call("add", a=5, b=6),
        lambda sent: call("multiply", a=float(sent.results[-1]), b=3),
        _result,
    ],
}
