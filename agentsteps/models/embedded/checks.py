"""Yes-or-no questions that we put to the model before it acts or answers.

Each returns a hint for the model's prompt, or "" if all is well. A question goes in a side prompt:
in the conversation, the model would only defend the call that it has just written.
"""

import re
from collections.abc import Sequence

from agentsteps.models.embedded.calls import Call, Tool
from agentsteps.models.embedded.grounding import Sources
from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.passages import is_prose
from agentsteps.models.embedded.prompt import opening, section
from agentsteps.models.embedded.reply import Chunks, Reply, side_prompt

QUOTED = 600  # the most characters of a text that a check quotes
RELEVANT = -3.5  # log odds. Only a firm no counts, as the model doubts the first step of a chain.
RESTRICTION = re.compile(r"\b(only|except|unless)\b")


def irrelevant_tool(reply: Reply, history: History, tool: Tool) -> Chunks[str]:
    asked = [message.text for message in history.messages if message.type == "human"]
    request = " ".join(asked[-3:])[-QUOTED:]  # the last may be a follow-up, or a missing value
    check = (
        f'Request: "{request}"\nTool: {tool.name}: {tool.description[:QUOTED]}\n'
        "Would using this tool be a step towards doing what is requested?"
    )
    relevant = (yield from _odds_of_yes(reply, check)) >= RELEVANT
    return "" if relevant else "But no tool does that, so I say what I know."


def missing_values(
    reply: Reply, history: History, tool: Tool, calls: Sequence[Call]
) -> Chunks[str]:
    sources = Sources(history.messages)
    missing = [name for call in calls for name in sources.made_up(call, tool)]
    if not missing:
        said = " ".join(m.text for m in history.messages if m.type in ("human", "tool"))[-QUOTED:]
        for name, check in sources.in_doubt(calls[0], tool).items():
            if history.since and not isinstance(calls[0].args[name], str):
                continue  # a later call's number may be one that the model has calculated
            if (yield from _odds_of_yes(reply, f'Text: "{said}"\n{check}')) < 0:
                missing.append(name)
    names = " or ".join(dict.fromkeys(missing))
    return names and f"But the user has not given {names}, so I ask."


def restriction(reply: Reply, history: History) -> Chunks[str]:
    """The model overlooks a rule such as "to the EU only", unless it is asked about it."""
    if len(history.results) != 1 or "?" not in history.question or not is_prose(history.results[0]):
        return ""
    sentences = re.split(r"(?<=[.!?])\s|\n", history.results[0].text)
    for rule in [sentence[:QUOTED] for sentence in sentences if RESTRICTION.search(sentence)][:2]:
        check = (
            f'Rule: "{rule}"\nQuestion: "{history.question[-QUOTED:]}"\n'
            "Does the rule forbid what the question asks about?"
        )
        if (yield from _odds_of_yes(reply, check)) > 0:
            return f'The text says "{rule}" That rules it out, so I tell the user that.'
    return ""


def _odds_of_yes(reply: Reply, question: str) -> Chunks[float]:
    prompt = section("user", f"{question} Yes or No.") + opening("assistant")
    return reply.odds("", "Yes", "No", **side_prompt(prompt))
