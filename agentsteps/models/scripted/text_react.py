"""The fake's replies for extras/text_react.py, where each observation is a human message."""

import re

from agentsteps.fake import Received, Script


def _action(thought: str, tool: str, value: str) -> str:
    return f"Thought: {thought}\nAction: {tool}\nAction Input: {value}\nObservation: a guess"


def _after_observation(sent: Received) -> str:
    said = [message.text for message in sent if message.type == "human"]
    asked = max(n for n, text in enumerate(said) if not text.startswith("Observation: "))
    seen = [text.removeprefix("Observation: ") for text in said[asked + 1 :]]
    if "schedule" not in said[asked]:
        return f"Final Answer: It is {seen[-1]}."
    if len(seen) == 1:
        return _action("Now I need the schedule.", "schedule", "today")
    return f"Final Answer: Seoul is {seen[0]}. Today you have: {seen[1]}."


SCRIPT: Script = {
    "What is 25 * 4 + 10?": [_action("I need to calculate.", "calculator", "25 * 4 + 10")],
    "What is the weather in Seoul, and my schedule for today?": [
        _action("I need the weather first.", "weather", "Seoul")
    ],
    re.compile("^Observation: "): [_after_observation],
}
