"""A chat model that follows a script: instant, free and the same every time.

    model = ScriptedChatModel([call("add", a=3, b=4), lambda sent: f"It is {sent[-1].text}."])

A reply is a message, a string, or a function of the messages received. A script is a list of
replies, played in order, or a dict from a question (its text, or a compiled pattern) to the
replies for that question. A dict keeps no position, so many conversations can share it.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call, tool_call_chunk
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, PrivateAttr

from agentsteps.base.errors import ExplainedError


class Received(list[BaseMessage]):
    """The messages of one model call, and the schemas of the tools that were bound."""

    tools: Sequence[dict[str, Any]] = ()

    @property
    def question(self) -> str:
        return next((m.text.strip() for m in reversed(self) if m.type == "human"), "")

    @property
    def turn(self) -> list[BaseMessage]:
        """What has happened since the question."""
        asked = max((i for i, m in enumerate(self) if m.type == "human"), default=-1)
        return self[asked + 1 :]

    @property
    def results(self) -> list[str]:
        """The tool results of this turn. Like a provider, it requires one for each call."""
        ids = [c["id"] for m in self.turn for c in getattr(m, "tool_calls", [])]
        texts = {getattr(m, "tool_call_id", None): m.text for m in self.turn if m.type == "tool"}
        if not ids or set(ids) != set(texts):
            raise OffScriptError("The scripted model was not sent a result for each tool call.")
        return [texts[call_id] for call_id in ids]


type Reply = AIMessage | str | Callable[[Received], AIMessage | str]
type Script = Mapping[str | re.Pattern[str], Sequence[Reply]]


class OffScriptError(ExplainedError):
    """The fake was asked for a reply that its script does not hold."""


def call(tool: str, /, **arguments: Any) -> AIMessage:
    """A reply that asks for one tool. It gets a fresh id each time that it is played."""
    return AIMessage("", tool_calls=[tool_call(name=tool, args=arguments, id=None)])


class ScriptedChatModel(BaseChatModel):
    script: Any = Field(repr=False, exclude=True)
    received: list[Received] = Field(default_factory=list, repr=False, exclude=True)
    _position: Iterator[int] = PrivateAttr(default_factory=count)

    def __init__(self, script: Sequence[Reply] | Script, **options: Any) -> None:
        super().__init__(**{"script": script, **options})

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(
        self, tools: Sequence[Any], **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

    def _next_reply(self, sent: Received) -> Reply:
        if isinstance(self.script, Mapping):
            patterns = (key for key in self.script if isinstance(key, re.Pattern))
            key = next((p for p in patterns if p.search(sent.question)), None)
            replies = self.script.get(sent.question) or self.script.get(key)
            if replies is None:
                raise OffScriptError(
                    f"The fake model is scripted, and has no script for {sent.question[:80]!r}. "
                    "For your own questions, use a real model: LLM_MODEL=local needs no key."
                )
            position = sum(isinstance(message, AIMessage) for message in sent.turn)
        else:
            replies, position = self.script, next(self._position)
        if position >= len(replies):
            raise OffScriptError(
                f"The scripted model was asked for reply {position + 1}, but its script ends "
                f"after {len(replies)}. Look for a loop that calls the model too often."
            )
        return replies[position]

    def _play(
        self, messages: list[BaseMessage], stop: list[str] | None, tools: Sequence[dict[str, Any]]
    ) -> AIMessage:
        sent = Received(messages)
        sent.tools = tools
        self.received.append(sent)
        reply = self._next_reply(sent)
        reply = reply(sent) if callable(reply) else reply
        message = AIMessage(reply) if isinstance(reply, str) else reply.model_copy(deep=True)
        for request in message.tool_calls:
            request["id"] = request["id"] or f"call_{uuid4().hex[:8]}"
        for word in stop or []:
            message.content = message.text.split(word)[0]
        read, written = count_tokens_approximately(sent), count_tokens_approximately([message])
        message.usage_metadata = message.usage_metadata or {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
        }
        message.response_metadata = {"model_name": "scripted fake", **message.response_metadata}
        return message

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **options: Any,
    ) -> ChatResult:
        message = self._play(messages, stop, options.get("tools", ()))
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **options: Any,
    ) -> Iterator[ChatGenerationChunk]:
        for piece in _in_pieces(self._play(messages, stop, options.get("tools", ()))):
            yield ChatGenerationChunk(message=piece)


def _in_pieces(message: AIMessage) -> Iterator[AIMessageChunk]:
    """As a provider streams: text by the word, then each call's name, then its arguments."""
    if isinstance(message.content, str):
        yield from (
            AIMessageChunk(content=word) for word in re.findall(r"\s*\S+|\s+", message.content)
        )
    else:
        yield AIMessageChunk(content=message.content)
    calls: list[tuple[str | None, str | None, str | None]] = [
        *((c["name"], c["id"], json.dumps(c["args"])) for c in message.tool_calls),
        *((c["name"], c["id"], c["args"]) for c in message.invalid_tool_calls),
    ]
    for index, (name, call_id, arguments) in enumerate(calls):
        for part in (
            tool_call_chunk(name=name, id=call_id, index=index),
            tool_call_chunk(args=arguments, index=index),
        ):
            yield AIMessageChunk(content="", tool_call_chunks=[part])
    yield AIMessageChunk(
        content="",
        chunk_position="last",
        usage_metadata=message.usage_metadata,
        response_metadata=message.response_metadata,
    )
