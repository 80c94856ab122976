"""One reply, as message chunks. With tools, the model thinks for a line, then calls or answers."""

import uuid
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk

from agentsteps.models.embedded import engine
from agentsteps.models.embedded.calls import Call, Tool, as_json
from agentsteps.models.embedded.grammar import turn_grammar
from agentsteps.models.embedded.prompt import as_text, opening, transcript
from agentsteps.models.embedded.turn import (
    GUIDE_TOKENS,
    guide,
    independent,
    named_in,
    read_turn,
    second_look,
    worth_making,
)
from agentsteps.models.embedded.weights import NAME

# The model tends to run on from its answer into another turn, most of all after the guide.
BREVITY, BREVITY_WITH_TOOLS = 1.5, 3.0
NEXT_TURN = [gap + word for gap in ("\n", "\n\n") for word in ("Call:", "Thought:", "User:")]
# The log odds of "this tool is no use" at which a call is dropped. Among several tools, the first
# may rightly be only a step towards the answer, which the model is apt to doubt.
MOST_DOUBT, MOST_DOUBT_OF_A_LONE_TOOL = 3.6, 1.5

T = TypeVar("T")
Chunks = Generator[AIMessageChunk, None, T]  # yields chunks, and returns a T


class Reply:
    def __init__(self, messages: Sequence[BaseMessage], settings: engine.Request) -> None:
        self.messages = messages
        self.request = replace(settings, context_tokens=settings.context_tokens + GUIDE_TOKENS)
        self.completions: list[engine.Completion] = []

    def write(self, tools: Sequence[Tool], must_call: bool, parallel: bool) -> Chunks[None]:
        preamble = guide() if tools else ""
        prompt = preamble + transcript(self.messages, tools) + opening("assistant")
        self.request = replace(self.request, prompt=prompt, preamble=preamble)
        if not tools:
            yield from self._continue("", shown=True, brevity=BREVITY)
            yield self._last_chunk()
            return

        thought, calls = yield from self._decide(tools, must_call, parallel)
        if self.completions[-1].cut_off:
            yield self._last_chunk()
        elif calls:
            yield AIMessageChunk(content=thought)
            yield self._last_chunk(calls)
        else:
            yield from self._continue(
                f"Thought: {as_text(thought)}\nAnswer:",
                shown=True,
                max_tokens=max(1, self.request.max_tokens - self.completions[0].output_tokens),
                stop=(*self.request.stop, *NEXT_TURN),
                brevity=BREVITY_WITH_TOOLS,
            )
            yield self._last_chunk(thought=thought)

    def _decide(
        self, tools: Sequence[Tool], must_call: bool, parallel: bool
    ) -> Chunks[tuple[str, list[Call]]]:
        """The thought, and the calls to make now. With none, it is time to answer."""
        think = not must_call or len(tools) > 1  # else there is nothing to decide
        first = not self.messages or self.messages[-1].type != "tool"

        def attempt(start: str, offer: Sequence[Tool] = tools) -> Chunks[tuple[str, list[Call]]]:
            grammar = turn_grammar(offer, not start.endswith("Call:"), not must_call, parallel)
            done = yield from self._continue(as_text(start), grammar=grammar, stop=())
            text = "" if done.cut_off else start + done.text  # half a call is no call
            return read_turn(text, tools)

        def unexplained() -> bool:
            return len(tools) > 1 and bool(calls) and calls[0].name not in named_in(thought, tools)

        # Starting the thought for the model makes it say what it wants.
        start = "Call:" if not think else "Thought: First I need" if first else "Thought:"
        thought, calls = yield from attempt(start)
        if calls and first and not must_call:
            tool = next(tool for tool in tools if tool.name == calls[0].name)
            most = MOST_DOUBT if len(tools) > 1 else MOST_DOUBT_OF_A_LONE_TOOL
            if (yield from self._doubt(start, tool)) > most:
                return f"{thought} No tool fits, so I say what I know.", []
        if first and unexplained():
            # It has to say how it will get that, and is then held to its word.
            wish = thought
            thought, calls = yield from attempt(f"Thought: {wish} I do that by")
            if unexplained() and (meant := named_in(thought.removeprefix(wish), tools)):
                offer = [tool for tool in tools if tool.name in meant]
                thought, calls = yield from attempt(f"Thought: {thought}\nCall:", offer)
        calls = independent(calls, self.messages)
        return thought, calls if must_call else worth_making(calls, self.messages)

    def _doubt(self, start: str, tool: Tool) -> Chunks[float]:
        """A small model reaches for any tool, but when asked it can tell that one is no use."""
        said = start + "\n".join(self.completions[-1].text.split("\n")[:2])  # to the first call
        question = as_text(said) + second_look(self.messages, tool)
        yes, no = (yield from self._continue(question, choices=("Yes", "No"))).scores
        return no - yes

    def _continue(self, text: str, shown: bool = False, **how: Any) -> Chunks[engine.Completion]:
        """Empty chunks stand in for hidden text, so that the caller can stop at any moment."""
        request, begun = replace(self.request, prompt=self.request.prompt + text, **how), False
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
