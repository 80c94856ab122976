"""One reply, as message chunks. It may take several runs of the engine, most of them hidden."""

import uuid
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.messages.tool import tool_call_chunk

from agentsteps.models.embedded import engine
from agentsteps.models.embedded.calls import Call, as_json
from agentsteps.models.embedded.weights import NAME

type Chunks[T] = Generator[AIMessageChunk, None, T]  # yields chunks, and returns a T


def side_prompt(prompt: str) -> dict[str, Any]:
    """The settings for a prompt outside the conversation: no guide, and a KV cache of its own."""
    return {"prompt": prompt, "preamble": "", "aside": True}


class OutOfTokens(Exception):
    """The reply has reached max_tokens, or the end of the context."""


class Reply:
    def __init__(self, request: engine.Request) -> None:
        self.request = request  # the caller's settings, and the conversation as a prompt
        self.written = 0

    def say(self, start: str = "", **how: Any) -> Chunks[None]:
        """Continue from `start`, and show the text as it comes."""
        yield from self._run(start, True, how)

    def draft(self, start: str = "", limit: int | None = None, **how: Any) -> Chunks[str]:
        """Continue from `start`, hidden. With a limit it is a thought, which may be cut short."""
        if limit:
            how["max_tokens"] = min(limit, (self.request.max_tokens - self.written) * 3 // 4)
        return (yield from self._run(start, False, {"stop": ()} | how)).text

    def odds(self, start: str, *words: str, **how: Any) -> Chunks[float]:
        """Log odds for the word after `start`: the likeliest of `words`, against the last one."""
        done = yield from self._run(start, False, {"choices": words} | how)
        return max(done.scores[:-1]) - done.scores[-1]

    def _run(self, start: str, shown: bool, how: dict[str, Any]) -> Chunks[engine.Completion]:
        """Empty chunks stand in for hidden text, so that the caller can stop at any moment."""
        prompt, left = self.request.prompt + start, self.request.max_tokens - self.written
        request = replace(replace(self.request, prompt=prompt, max_tokens=left), **how)
        begun = False
        with closing(engine.complete(request)) as pieces:
            while True:
                try:
                    piece = next(pieces)
                except StopIteration as end:
                    done = end.value
                    break
                piece = piece if begun else piece.lstrip()
                begun = begun or bool(piece)
                yield AIMessageChunk(content=piece if shown else "")
        self.written += done.output_tokens
        if done.cut_off and "max_tokens" not in how:
            raise OutOfTokens
        return done

    def last_chunk(self, calls: Sequence[Call], cut_off: bool) -> AIMessageChunk:
        """Usage is the caller's prompt and what the model wrote, with none of our own prompts."""
        read = engine.count_tokens(self.request.prompt)
        reason = "length" if cut_off else "tool_calls" if calls else "stop"
        return AIMessageChunk(
            content="",
            tool_call_chunks=[
                tool_call_chunk(
                    name=call.name,
                    args=as_json(call.args),
                    id=f"call_{uuid.uuid4().hex[:12]}",
                    index=index,
                )
                for index, call in enumerate(calls)
            ],
            usage_metadata={
                "input_tokens": read,
                "output_tokens": self.written,
                "total_tokens": read + self.written,
            },
            response_metadata={"model_name": NAME, "finish_reason": reason},
            chunk_position="last",
        )
