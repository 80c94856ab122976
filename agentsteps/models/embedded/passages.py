"""Answering from passages that a tool has found.

The model reads a text much worse as a tool's result than as part of the user's message. So
passages get a side prompt, with no tools in it.
"""

import re

from langchain_core.messages import BaseMessage, HumanMessage

from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.prompt import chat_prompt, language_of
from agentsteps.models.embedded.reply import Chunks, Reply, side_prompt

SHORTEST = 200  # characters. A shorter result is a value, which the model reads well enough.


def is_prose(result: BaseMessage) -> bool:
    return not re.match(r'\[?\s*[{("]|Error', result.text)


def just_found(history: History) -> bool:
    return any(len(r.text) >= SHORTEST and is_prose(r) for r in history.latest_results)


def hold_the_answer(reply: Reply, history: History) -> Chunks[bool]:
    check = "\nDo the documents give enough information to answer it? Yes or No."
    prompt = chat_prompt(_messages(history, check))
    return (yield from reply.odds("", "Yes", "No", **side_prompt(prompt))) > 0


def answer_prompt(history: History) -> str:
    return chat_prompt(_messages(history), language_of(history.messages))


def _messages(history: History, ending: str = "") -> list[BaseMessage]:
    """The check and the answer differ only in their ending, so they share the KV cache."""
    documents = "\n\n".join(result.text for result in history.results)
    asked = HumanMessage(f"Documents:\n{documents}\n\nQuestion: {history.question}{ending}")
    return [*history.system, *history.last_exchange(), asked]
