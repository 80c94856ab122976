"""One turn of a model that has tools: it thinks for a line, then calls or answers."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from agentsteps.models.embedded.calls import Call, Tool
from agentsteps.models.embedded.prompt import CLOSING, opening, section

GUIDE_TOKENS = 1800  # the room that the guide takes, on top of the caller's context
MOST_ROUNDS = 25  # of calls for one question
MOST_FAILURES = 3  # rounds in a row in which every call failed
QUOTED = 300  # characters


@cache
def guide() -> str:
    """Made-up conversations that show the model how to use tools. It reads them first."""
    text = Path(__file__).with_name("guide.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^\[(\w+)\]\n", text)
    return "".join(
        section(role, body.strip()) for role, body in zip(parts[::2], parts[1::2], strict=True)
    )


def read_turn(text: str, tools: Sequence[Tool]) -> tuple[str, list[Call]]:
    """The thought and the calls in a turn that was written under the grammar."""
    lines = text.split("\n")
    calls = [
        tool.parse(line.removeprefix("Call: "))
        for line in lines
        for tool in tools
        if line.startswith(f"Call: {tool.name}(") and line.endswith(")")
    ]
    return "" if text.startswith("Call:") else lines[0].removeprefix("Thought:").strip(), calls


def named_in(thought: str, tools: Sequence[Tool]) -> list[str]:
    """The tools that the thought speaks of, by a word that is not in the name of them all."""

    def stems(text: str) -> set[str]:
        return {word[:4].lower() for word in re.findall(r"[A-Za-z][a-z]{2,}", text)}

    telling = stems(thought) - set.intersection(*(stems(tool.name) for tool in tools))
    return [tool.name for tool in tools if stems(tool.name) & telling]


def second_look(messages: Sequence[BaseMessage], tool: Tool) -> str:
    """A yes-or-no question to follow a call: is this tool any use for what was asked?"""
    asked = next((message.text for message in reversed(messages) if message.type == "human"), "")
    question = (
        f'My request was: "{asked[-QUOTED:]}"\n'
        f'The tool does this: "{(tool.description or str(tool))[:QUOTED]}"\n'
        "Is this tool the right one for my request, or for a step of it? Yes or No."
    )
    return CLOSING + section("user", question) + opening("assistant")


def independent(calls: Sequence[Call], messages: Sequence[BaseMessage]) -> list[Call]:
    """The calls that can run together. The rest must wait for a turn of their own.

    Where the first call takes a number from the conversation and a later one has a number
    from nowhere, the model has guessed at the first one's result.
    """
    text = " ".join(message.text for message in messages)
    text += " " + text.replace(",", "")  # 1,200 is one number, or two
    known = {float(number) for number in re.findall(r"\d*\.?\d+", text)}

    def stated(value: object) -> bool:
        return isinstance(value, int | float) and abs(value) in known

    def guessed(call: Call) -> bool:
        return any(
            type(value) in (int, float) and not stated(value) and stated(calls[0].args.get(name))
            for name, value in call.args.items()
        )

    ready = list(takewhile(lambda call: not guessed(call), calls))
    return [call for n, call in enumerate(ready) if call not in ready[:n]]


def worth_making(calls: Sequence[Call], messages: Sequence[BaseMessage]) -> list[Call]:
    """Leave out the calls that would go round in circles."""
    turn = list(takewhile(lambda message: message.type != "human", reversed(messages)))
    replies = [message for message in turn if isinstance(message, AIMessage)]
    results = [message for message in turn if isinstance(message, ToolMessage)]
    worked = {result.tool_call_id for result in results if result.status != "error"}
    failures = takewhile(lambda r: not any(c["id"] in worked for c in r.tool_calls), replies)
    if len(replies) >= MOST_ROUNDS or len(list(failures)) >= MOST_FAILURES:
        return []
    made = {c["id"]: Call(c["name"], c["args"]) for reply in replies for c in reply.tool_calls}

    def stuck(call: Call) -> bool:
        # A failure may pass, and a die may fall the same way twice. After that, nothing is new.
        seen = [result for result in results if made.get(result.tool_call_id) == call]
        patience = 2 if any(result.status == "error" for result in seen) else 3
        return len(seen) >= patience and len({result.text for result in seen}) == 1

    return [call for call in calls if not stuck(call)]
