"""What the model does with its turn. With tools, it reasons, and then it calls or answers."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage, SystemMessage

from agentsteps.models.embedded import passages, working
from agentsteps.models.embedded.calls import Call, Tool, read_calls
from agentsteps.models.embedded.engine import Request
from agentsteps.models.embedded.grammar import MOST_CALLS, calls_grammar, object_grammar
from agentsteps.models.embedded.grounding import Sources
from agentsteps.models.embedded.prompt import (
    as_text,
    chat_prompt,
    guide,
    language_of,
    last_exchange,
    opening,
    section,
    transcript,
)
from agentsteps.models.embedded.reply import Chunks, OutOfTokens, Reply

LONGEST_THOUGHT, LONGEST_WORKING = 100, 750  # tokens
# The model tends to run on from its answer into another turn, most of all after the guide.
BREVITY, BREVITY_WITH_TOOLS = 1.5, 3.0
NEXT_TURN = [gap + word for gap in ("\n", "\n\n") for word in ("Call:", "Thought:", "User:")]
# The model leans towards calling, so a question's first call needs these log odds over answering.
FIRST_CALL = 3.5
RELEVANT = -3.5  # log odds. Only a firm no counts, as the model doubts the first step of a chain.
QUOTED = 600  # characters


def take_turn(
    messages: Sequence[BaseMessage],
    settings: Request,
    tools: Sequence[Tool],
    must_call: bool,
    parallel: bool,
) -> Chunks[None]:
    calls: list[Call] = []
    prompt, cut_off = transcript(messages, tools) + opening("assistant"), False
    reply = Reply(replace(settings, prompt=prompt))
    try:
        if not tools:
            yield from reply.say(
                prompt=chat_prompt(messages, language_of(messages)), brevity=BREVITY
            )
        elif must_call and len(tools) == 1 and not parallel:
            calls = [(yield from _fill_in(reply, messages, tools[0]))]
        else:
            reply.request = replace(reply.request, preamble=guide())
            calls = yield from _Turn(reply, messages, tools, must_call, parallel).take()
    except OutOfTokens:  # half a call is no call
        cut_off = True
    yield reply.last_chunk(calls, cut_off)


def _fill_in(reply: Reply, messages: Sequence[BaseMessage], tool: Tool) -> Chunks[Call]:
    """Structured output. There is nothing to decide, so it needs no guide and no thought."""
    task = section("system", f"Reply with one JSON object, which holds the arguments of:\n{tool}")
    prompt = transcript(messages) + task + opening("assistant")
    text = yield from reply.draft(prompt=prompt, grammar=object_grammar(tool.original))
    return Call(tool.name, json.loads(text))


def apart(prompt: str) -> dict[str, Any]:
    """The settings of a side prompt, which has no guide and a KV cache of its own."""
    return {"prompt": prompt, "preamble": "", "aside": True}


class _Turn:
    def __init__(
        self,
        reply: Reply,
        messages: Sequence[BaseMessage],
        tools: Sequence[Tool],
        must_call: bool,
        parallel: bool,
    ) -> None:
        self.reply, self.messages, self.tools = reply, messages, tools
        self.must_call, self.parallel = must_call, parallel
        asked = [n for n, message in enumerate(messages) if message.type == "human"]
        self.question = messages[asked[-1]].text if asked else ""
        self.earlier = messages[: asked[-1]] if asked else []
        self.since = messages[len(self.earlier) + bool(asked) :]
        self.results = [message for message in self.since if message.type == "tool"]
        self.latest = list(takewhile(lambda m: m.type == "tool", reversed(self.since)))
        self.maths = [tool for tool in tools if working.is_arithmetic(tool)]
        self.thought = ""  # the model's own words, which are shown beside its calls
        self.hint = ""  # ours, which follow them in its prompt and are never shown

    def take(self) -> Chunks[list[Call]]:
        found = any(map(passages.is_passage, self.latest))
        ruled_out = yield from self._restriction()
        # If the only tool has found the answer, there is nothing to think about.
        settled = found and len(self.tools) == 1 and not self.must_call
        if settled:
            check = self._documents(passages.ENOUGH)
            settled = (yield from self.reply.odds("", "Yes", "No", **check)) > 0
        if not settled and (calls := (yield from self._decide())):
            yield AIMessageChunk(content=self.thought)
            return calls
        if ruled_out and not self.hint:
            self.thought, self.hint = "", ruled_out
        if found and not self.hint:
            yield from self.reply.say(brevity=BREVITY_WITH_TOOLS, **self._documents())
            return []
        # Naming the language first keeps the model from answering everyone in English.
        start = f"{self._said()}\nAnswer in"
        if language := language_of(self.messages):
            start += f" {language}:"
        else:
            start += yield from self.reply.draft(start, grammar="start: / [A-Z][a-z]{2,12}:/")
        stop = (*self.reply.request.stop, *NEXT_TURN)
        yield from self.reply.say(start, stop=stop, brevity=BREVITY_WITH_TOOLS)
        return []

    def _decide(self) -> Chunks[list[Call]]:
        """The calls to make now. With none, it is time to answer."""
        hard = bool(self.maths) and working.needs_working(self.question)
        if hard and self.since:
            calls = yield from self._follow(self.since[0].text)
            return (yield from self._think()) if calls is None else calls
        if not (hard and self.maths == self.tools and re.search(r"\d", self.question)):
            calls = yield from self._think()
            if not (hard and calls and any(calls[0].name == tool.name for tool in self.maths)):
                return calls
        self.thought = yield from self._work_out()
        calls = yield from self._follow(self.thought)
        return (yield from self._act()) if calls is None else calls

    def _work_out(self) -> Chunks[str]:
        """The model reasons best with no tools in sight, so it gets a prompt of its own."""
        facts = [m.text for m in self.earlier if m.type == "system" and re.search(r"\d", m.text)]
        system = SystemMessage(" ".join([*facts, "Work step by step."]))
        messages = [system, *last_exchange(self.earlier), HumanMessage(self.question)]
        text = yield from self.reply.draft("", LONGEST_WORKING, **apart(chat_prompt(messages)))
        return text.strip()

    def _follow(self, text: str) -> Chunks[list[Call] | None]:
        """The call for the working's next sum. None if there is no working to follow."""
        step = working.next_step(text, [result.text for result in self.results])
        if step is None or (self.must_call and not step.operands):
            return None
        self.hint = step.hint
        tools = [working.limited_to(step.operands, tool) for tool in self.maths]
        if step.operands and not working.suited_to(self.hint, tools):
            self.hint = ""
            return None
        return (yield from self._call(tools, parallel=False)) if step.operands else []

    def _think(self) -> Chunks[list[Call]]:
        start = " So far" if self.since else " First I need"  # it takes stock, or sets a goal
        text = yield from self.reply.draft(f"Thought:{start}", LONGEST_THOUGHT, stop=("\n",))
        self.thought = (start + text).strip()
        return (yield from self._act())

    def _act(self) -> Chunks[list[Call]]:
        start = f"{self._said()}\n"
        least = 0 if self.since else FIRST_CALL
        if not self.must_call and (yield from self.reply.odds(start, "Call", "Answer")) < least:
            return []
        sources = Sources(self.messages)
        calls = sources.ready((yield from self._call(self.tools, self.parallel)))
        if not self.must_call:
            self.hint = yield from self._objection(calls, sources)
        return [] if self.hint else calls

    def _call(self, tools: Sequence[Tool], parallel: bool) -> Chunks[list[Call]]:
        tools = working.suited_to(self._said(), tools) or tools
        # In a loop of single calls, each depends on the result of the one before.
        last = [c["name"] for m in self.since[-2:-1] for c in getattr(m, "tool_calls", [])]
        grammar = calls_grammar(tools, [t.name for t in tools if parallel and [t.name] != last])
        text = yield from self.reply.draft(f"{self._said()}\nCall:", grammar=grammar)
        calls = read_calls(f"Call:{text}", tools)
        # A model that has begun to repeat itself goes on until the grammar stops it.
        stuck = calls.count(calls[0]) == MOST_CALLS and str(MOST_CALLS) not in self.question
        return calls[:1] if stuck else calls

    def _objection(self, calls: Sequence[Call], sources: Sources) -> Chunks[str]:
        """Why the calls must not be made, if there is a reason."""
        tool = next(tool for tool in self.tools if tool.name == calls[0].name)
        if tool in self.maths:
            return ""
        missing = [name for call in calls for name in sources.made_up(call, tool)]
        if not self.since:
            asked = [message.text for message in self.messages if message.type == "human"]
            request = " ".join(asked[-3:])[-QUOTED:]  # it may be a follow-up, or a missing value
            offer = f'Request: "{request}"\nTool: {tool.name}: {tool.description[:QUOTED]}'
            offer += "\nWould using this tool be a step towards doing what is requested?"
            looks_around = len(self.tools) > 1 and not calls[0].args  # as list_tables() does
            if not looks_around and (yield from self._check(offer)) < RELEVANT:
                return "But no tool does that, so I say what I know."
            said = " ".join(m.text for m in self.messages if m.type in ("human", "tool"))[-QUOTED:]
            for name, check in ({} if missing else sources.in_doubt(calls[0], tool)).items():
                if (yield from self._check(f'Text: "{said}"\n{check}')) < 0:
                    missing.append(name)
        names = " or ".join(dict.fromkeys(missing))
        return names and f"But the user has not given {names}, so I ask."

    def _check(self, question: str) -> Chunks[float]:
        """The log odds of a yes. Asked apart, the model has no call of its own to defend."""
        prompt = section("user", f"{question} Yes or No.") + opening("assistant")
        return (yield from self.reply.odds("", "Yes", "No", **apart(prompt)))

    def _restriction(self) -> Chunks[str]:
        """The model overlooks a rule such as "to the EU only", unless it is asked about it."""
        if len(self.results) != 1 or "?" not in self.question:
            return ""
        for rule in [rule[:QUOTED] for rule in passages.restrictions(self.results[0])[:2]]:
            check = f'Rule: "{rule}"\nQuestion: "{self.question[-QUOTED:]}"\n'
            check += "Does the rule forbid what the question asks about?"
            if (yield from self._check(check)) > 0:
                return f'The text says "{rule}" That rules it out, so I tell the user that.'
        return ""

    def _documents(self, then: str = "") -> dict[str, Any]:
        return apart(passages.documents_prompt(self.earlier, self.question, self.results, then))

    def _said(self) -> str:
        return as_text(" ".join(filter(None, ["Thought:", self.thought, self.hint])))
