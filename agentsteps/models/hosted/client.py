"""What is added to every provider's client: retries, and a check for malformed tool calls."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, ClassVar

from langchain_core.exceptions import ModelError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from agentsteps.guards import repair_calls
from agentsteps.models.hosted.retries import RETRIES, Retries


class StreamedReply:
    """Lets text through, and holds tool calls back until their arguments can be checked.

    LangChain completes or trims streamed JSON until it parses, so a malformed call would run.
    """

    def __init__(self) -> None:
        self.held: list[ChatGenerationChunk] = []
        self.metadata: dict[str, Any] = {}

    def check(self, chunks: Iterator[ChatGenerationChunk]) -> Iterator[ChatGenerationChunk]:
        for chunk in chunks:
            yield from self.read(chunk)
        yield from self.ending()

    async def acheck(
        self, chunks: AsyncIterator[ChatGenerationChunk]
    ) -> AsyncIterator[ChatGenerationChunk]:
        async for chunk in chunks:
            for ready in self.read(chunk):
                yield ready
        for ready in self.ending():
            yield ready

    def read(self, chunk: ChatGenerationChunk) -> list[ChatGenerationChunk]:
        self.metadata |= _metadata(chunk)
        if self.held or getattr(chunk.message, "tool_call_chunks", None):
            self.held.append(chunk)
            return []
        return [chunk]

    def ending(self) -> list[ChatGenerationChunk]:
        if not self.held:
            return []
        whole = self.held[0] + self.held[1:]
        assert isinstance(whole.message, AIMessageChunk)
        reply = AIMessage(whole.message.content, response_metadata=self.metadata)
        for call in whole.message.tool_call_chunks:
            name, text = call["name"] or "", call["args"]
            if (arguments := json_object(text or "{}")) is None:
                reply.invalid_tool_calls += [invalid_tool_call(name=name, args=text, id=call["id"])]
            else:
                reply.tool_calls += [tool_call(name=name, args=arguments, id=call["id"])]
        if (repaired := repair_calls(reply)) is reply:
            return self.held
        rest = whole.message.model_dump(exclude={"tool_call_chunks", "invalid_tool_calls"})
        rest.update(content=repaired.content, tool_calls=repaired.tool_calls)
        return [whole.model_copy(update={"message": AIMessageChunk(**rest)})]


class Client(BaseChatModel):
    """A mixin: list it before the provider's class, and turn that class's own retries off."""

    retries: int = RETRIES
    reader: ClassVar[type[StreamedReply]] = StreamedReply

    def takes_temperature(self) -> bool:
        return (self.profile or {}).get("temperature") is not False

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        generate = super()._generate  # type: ignore[safe-super]
        return Retries(self.retries, kwargs).run(lambda: _repaired(generate(*args, **kwargs)))

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        generate = super()._agenerate

        async def attempt() -> ChatResult:
            return _repaired(await generate(*args, **kwargs))

        return await Retries(self.retries, kwargs).arun(attempt)

    # A retry would repeat text that was already shown, so only the first chunk is retried.

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        stream = super()._stream

        def start() -> tuple[ChatGenerationChunk | None, Iterator[ChatGenerationChunk]]:
            chunks = self.reader().check(stream(*args, **kwargs))
            return next(chunks, None), chunks

        first, rest = Retries(self.retries, kwargs).run(start)
        if first is not None:
            yield first
            yield from rest

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        stream = super()._astream

        async def start() -> tuple[ChatGenerationChunk | None, AsyncIterator[ChatGenerationChunk]]:
            chunks = self.reader().acheck(stream(*args, **kwargs))
            return await anext(chunks, None), chunks

        first, rest = await Retries(self.retries, kwargs).arun(start)
        if first is not None:
            yield first
            async for chunk in rest:
                yield chunk


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, strict=False)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def _metadata(generation: ChatGeneration) -> dict[str, Any]:
    """The finish reason is in one of two places, which LangChain joins only later."""
    metadata = (generation.generation_info or {}) | generation.message.response_metadata
    if "MALFORMED_FUNCTION_CALL" in str(reason := metadata.get("finish_reason")):
        raise ModelError(f"The reply ended with {reason}.")  # Gemini leaves the call itself out
    return metadata


def _repaired(result: ChatResult) -> ChatResult:
    for generation in result.generations:
        if isinstance(reply := generation.message, AIMessage):
            reply.response_metadata = _metadata(generation)
            generation.message = repair_calls(reply)
    return result
