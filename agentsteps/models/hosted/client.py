"""What is added to every provider's client: our retries, and no malformed call let through."""

from collections.abc import AsyncIterator, Iterator
from itertools import chain
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from agentsteps.guards import CUT_OFF_SUFFIX, mend_calls, was_cut_off
from agentsteps.models.hosted.retries import RETRIES, Retries


class Client(BaseChatModel):
    """Goes before the provider's class among the bases. That class's own retries are off."""

    retries: int = RETRIES

    def takes_temperature(self) -> bool:
        return (self.profile or {}).get("temperature") is not False

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        generate = super()._generate  # type: ignore[safe-super]
        return _mended(Retries(self.retries, kwargs).run(lambda: generate(*args, **kwargs)))

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        generate = super()._agenerate
        return _mended(await Retries(self.retries, kwargs).arun(lambda: generate(*args, **kwargs)))

    # Words that were shown cannot be taken back, so a stream is retried only until it starts.

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        stream = super()._stream

        def start() -> tuple[ChatGenerationChunk | None, Iterator[ChatGenerationChunk]]:
            chunks = stream(*args, **kwargs)
            return next(chunks, None), chunks

        first, rest = Retries(self.retries, kwargs).run(start)
        if first is not None:
            yield from map(_CutOffCall().mark, chain([first], rest))

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        stream = super()._astream

        async def start() -> tuple[ChatGenerationChunk | None, AsyncIterator[ChatGenerationChunk]]:
            chunks = stream(*args, **kwargs)
            return await anext(chunks, None), chunks

        first, rest = await Retries(self.retries, kwargs).arun(start)
        if first is not None:
            mark = _CutOffCall().mark
            yield mark(first)
            async for chunk in rest:
                yield mark(chunk)


class _CutOffCall:
    """LangChain completes the JSON of a call that the length limit cut off, and it would run.

    Its pieces are gone by then, so we add one more, which gives it a name that no tool has.
    """

    index: int | None = None

    def mark(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        for piece in getattr(chunk.message, "tool_call_chunks", []):
            self.index = piece["index"]
        if self.index is not None and was_cut_off(_with_finish_reason(chunk)):
            ending = [tool_call_chunk(name=CUT_OFF_SUFFIX, index=self.index)]
            message = AIMessageChunk(content="", tool_call_chunks=ending)
            chunk += ChatGenerationChunk(message=message)
            self.index = None
        return chunk


def _with_finish_reason(generation: ChatGeneration) -> BaseMessage:
    """The message, with the metadata that LangChain would add to it later."""
    metadata = (generation.generation_info or {}) | generation.message.response_metadata
    return generation.message.model_copy(update={"response_metadata": metadata})


def _mended(result: ChatResult) -> ChatResult:
    for generation in result.generations:
        if isinstance(reply := _with_finish_reason(generation), AIMessage):
            generation.message = mend_calls(reply)
    return result
