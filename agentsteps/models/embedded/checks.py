"""Yes-or-no questions that we put to the model before it acts or answers.

Each returns a hint for the model's prompt, or "" if all is well. A question goes in a side prompt:
in the conversation, the model would only defend the call that it has just written.
"""

import re
from collections.abc import Sequence

from agentsteps.models.embedded.calls import Call, Tool
from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.passages import is_prose
from agentsteps.models.embedded.prompt import opening, section
from agentsteps.models.embedded.reply import Chunks, Reply, side_prompt

QUOTED = 600  # the most characters of a text that a check quotes
# Log odds. Among several tools, only a firm no counts: the model doubts the first step of a chain.
RELEVANT, RELEVANT_ALONE = -3.5, -1.5
RESTRICTION = re.compile(r"\b(only|except|unless)\b")
# A list, a second sentence, or a text in which we would not know the word for "and".
MAY_BE_SEVERAL = re.compile(r"(?i)\b(and|or|each|every|then|vs|versus)\b|[,;&]|[.?!]\s+\S|[^ -~]")


def irrelevant_tool(reply: Reply, history: History, tool: Tool, alone: bool) -> Chunks[str]:
    asked = [message.text for message in history.messages if message.type == "human"]
    request = " ".join(asked[-3:])[-QUOTED:]  # the last may be a follow-up, or a missing value
    check = (
        f'Request: "{request}"\nTool: {tool.name}: {tool.description[:QUOTED]}\n'
        "Would using this tool be a step towards doing what is requested?"
    )
    relevant = (yield from odds_of_yes(reply, check)) >= (RELEVANT_ALONE if alone else RELEVANT)
    return "" if relevant else "But no tool does that, so I say what I know."


def cases_left_out(reply: Reply, history: History, calls: Sequence[Call]) -> Chunks[str]:
    if not MAY_BE_SEVERAL.search(history.question):
        return ""
    written = "\n".join(map(str, calls))[:QUOTED]
    check = (
        f'Request: "{history.question[-QUOTED:]}"\nCalls so far:\n{written}\n'
        "Does the request need another call, with other values?"
    )
    more = (yield from odds_of_yes(reply, check)) > 0
    return "I make one call for each case that the user asks about, all at once." if more else ""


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
        if (yield from odds_of_yes(reply, check)) > 0:
            return f'The text says "{rule}" That rules it out, so I tell the user that.'
    return ""


def odds_of_yes(reply: Reply, question: str) -> Chunks[float]:
    prompt = section("user", f"{question} Yes or No.") + opening("assistant")
    return reply.odds("", "Yes", "No", **side_prompt(prompt))
