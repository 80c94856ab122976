"""One reply, as message chunks. With tools, the model thinks for a line, then calls or answers."""

import uuid
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk

from agentsteps.local import engine
from agentsteps.local.calls import Call, Tool, as_json
from agentsteps.local.grammar import turn_grammar
from agentsteps.local.prompt import as_text, opening, transcript
from agentsteps.local.turn import (
    GUIDE_TOKENS,
    guide,
    independent,
    read_turn,
    second_look,
    worth_making,
)
from agentsteps.local.weights import NAME

BREVITY = 2.0  # after the guide, the model tends to run on into another turn
MOST_DOUBT = 3.2  # the log odds of "No" at which a call is dropped
Chunks = Generator[AIMessageChunk, None, None]


class Reply:
    def __init__(self, messages: Sequence[BaseMessage], settings: engine.Request) -> None:
        self.messages = messages
        self.settings = replace(settings, context_tokens=settings.context_tokens + GUIDE_TOKENS)
        self.completions: list[engine.Completion] = []

    def write(self, tools: Sequence[Tool], must_call: bool, parallel: bool) -> Chunks:
        prompt = transcript(self.messages, tools) + opening("assistant")
        if not tools:
            yield from self._complete(replace(self.settings, prompt=prompt), shown=True)
            yield self._last_chunk()
            return

        think = not must_call or len(tools) > 1  # else there is nothing to decide
        # Starting a question's first thought for the model makes it name what is wanted.
        start = "" if self.messages and self.messages[-1].type == "tool" else " First I need"
        request = replace(self.settings, prompt=guide() + prompt, preamble=guide())
        decision = yield from self._complete(
            replace(
                request,
                prompt=request.prompt + (f"Thought:{start}" if think else "Call:"),
                grammar=turn_grammar(tools, think, not must_call, parallel),
                stop=(),
            ),
            shown=False,
        )
        if decision.cut_off:  # half a call is no call
            yield self._last_chunk()
            return
        text = decision.text
        thought, calls = read_turn(start + text if think else f"\nCall:{text}", tools)
        calls = independent(calls, self.messages)
        if not must_call:
            calls = worth_making(calls, self.messages)
            if calls and start:  # a small model reaches for any tool, so it is asked to look again
                said = f"{request.prompt}Thought:{as_text(start + text)}"
                if not (yield from self._fits(replace(request, prompt=said), calls[0], tools)):
                    thought, calls = f"{thought} No tool gives that.", []
        if calls:
            yield AIMessageChunk(content=thought)
            yield self._last_chunk(calls)
            return
        request = replace(
            request,
            prompt=f"{request.prompt}Thought: {as_text(thought)}\nAnswer:",
            max_tokens=max(1, request.max_tokens - decision.output_tokens),
            stop=(*request.stop, "\nCall:", "\nThought:"),
            brevity=BREVITY,
        )
        yield from self._complete(request, shown=True)
        yield self._last_chunk(thought=thought)

    def _fits(
        self, request: engine.Request, call: Call, tools: Sequence[Tool]
    ) -> Generator[AIMessageChunk, None, bool]:
        [tool, *_] = (tool for tool in tools if tool.name == call.name)
        prompt = request.prompt + second_look(self.messages, tool)
        request = replace(request, prompt=prompt, choices=("Yes", "No"))
        yes, no = (yield from self._complete(request, shown=False)).scores
        return no - yes < MOST_DOUBT

    def _complete(
        self, request: engine.Request, shown: bool
    ) -> Generator[AIMessageChunk, None, engine.Completion]:
        """Empty chunks stand in for hidden text, so that the caller can stop at any moment."""
        begun = False
        with closing(engine.complete(request)) as pieces:
            while True:
                try:
                    piece = next(pieces)
                except StopIteration as end:
                    self.completions.append(end.value)
                    return end.value
                piece = piece if begun else piece.lstrip()
                begun = begun or bool(piece)
                yield AIMessageChunk(content=piece if shown else "")

    def _last_chunk(self, calls: Sequence[Call] = (), **metadata: str) -> AIMessageChunk:
        read = self.completions[0].prompt_tokens
        written = sum(completion.output_tokens for completion in self.completions)
        reason = "length" if self.completions[-1].cut_off else "tool_calls" if calls else "stop"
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
                "output_tokens": written,
                "total_tokens": read + written,
            },
            response_metadata={"model_name": NAME, "finish_reason": reason, **metadata},
            chunk_position="last",
        )
