"""A conversation, split at the user's latest question."""

from collections.abc import Sequence
from itertools import takewhile

from langchain_core.messages import BaseMessage


class History:
    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        asked = [n for n, message in enumerate(messages) if message.type == "human"]
        self.messages = messages
        self.question = messages[asked[-1]].text if asked else ""
        self.earlier = messages[: asked[-1]] if asked else []
        self.since = messages[len(self.earlier) + bool(asked) :]  # the agent's work on it
        self.results = [message for message in self.since if message.type == "tool"]
        self.latest_results = list(takewhile(lambda m: m.type == "tool", reversed(self.since)))
        self.system = [message for message in self.earlier if message.type == "system"]

    def last_exchange(self) -> list[BaseMessage]:
        """The question before this one and its answer, without the tool calls between them."""
        talk = [message for message in self.earlier if message.type in ("human", "ai")]
        return [message for message in talk if not getattr(message, "tool_calls", None)][-2:]

    def just_called_once(self, name: str) -> bool:
        calls = [call for m in self.since[-2:-1] for call in getattr(m, "tool_calls", [])]
        return [call["name"] for call in calls] == [name]
