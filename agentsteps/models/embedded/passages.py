"""Answering from passages that a tool has found.

The model reads a text much worse as a tool's result than as part of the user's message. So
passages get a prompt of their own, with no tools in it.
"""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

from agentsteps.models.embedded.prompt import chat_prompt, language_of, last_exchange

SHORTEST = 200  # characters. A shorter result is a value, which the model reads well enough.
RESTRICTION = re.compile(r"\b(only|except|unless)\b")
ENOUGH = "\nDo the documents give enough information to answer it? Yes or No."


def is_prose(result: BaseMessage) -> bool:
    return not re.match(r'\[?\s*[{("]|Error', result.text)


def is_passage(result: BaseMessage) -> bool:
    return len(result.text) >= SHORTEST and is_prose(result)


def restrictions(result: BaseMessage) -> list[str]:
    """The sentences that may rule a request out, such as "We ship to the EU only."."""
    sentences = re.split(r"(?<=[.!?])\s|\n", result.text) if is_prose(result) else []
    return [sentence for sentence in sentences if RESTRICTION.search(sentence)]


def documents_prompt(
    earlier: Sequence[BaseMessage], question: str, results: Sequence[BaseMessage], then: str = ""
) -> str:
    """`then` comes last, so that the KV cache of the passages serves with it and without it."""
    documents = "\n\n".join(result.text for result in results)
    asked = HumanMessage(f"Documents:\n{documents}\n\nQuestion: {question}{then}")
    system = [message for message in earlier if message.type == "system"]
    language = "" if then else language_of([*earlier, HumanMessage(question)])
    return chat_prompt([*system, *last_exchange(earlier), asked], language)
