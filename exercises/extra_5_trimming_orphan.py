"""Fix: trimming that separates a tool call from its result.

After extras/failures.py; about 15 minutes.

To keep a long chat within the model's context window, `trim` keeps only the latest messages.
Sometimes the provider rejects a request: "a tool result has no matching call".

A turn is a question and all that follows it, up to the next question.

Goal: keep the system message, and as many whole turns from the end as fit in `limit` messages in
all. The system message counts as one of them. The latest turn always fits.

    python learn.py check trimming_orphan
    python learn.py hint trimming_orphan
"""

from langchain_core.messages import BaseMessage, HumanMessage


def trim(messages: list[BaseMessage], limit: int) -> list[BaseMessage]:
    system, *conversation = messages
    recent = conversation[-(limit - 1) :]
    return [system, *recent]
