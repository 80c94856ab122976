"""What the model does with its turn. With tools, it reasons, and then it calls or answers."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage, SystemMessage

from agentsteps.models.embedded import checks, passages, word_problems
from agentsteps.models.embedded.calls import Call, Tool, read_calls
from agentsteps.models.embedded.engine import Request
from agentsteps.models.embedded.grammar import MOST_CALLS, calls_grammar, object_grammar
from agentsteps.models.embedded.grounding import Sources
from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.missing import missing_values
from agentsteps.models.embedded.prompt import (
    as_text,
    chat_prompt,
    guide,
    language_of,
    opening,
    section,
    transcript,
)
from agentsteps.models.embedded.reply import Chunks, OutOfTokens, Reply, side_prompt

LONGEST_THOUGHT, LONGEST_SOLUTION = 100, 750  # tokens
# Added to the score for ending a reply. The model tends to go on and write the next turn too.
BREVITY, BREVITY_WITH_TOOLS = 1.5, 3.0
NEXT_TURN = [gap + word for gap in ("\n", "\n\n") for word in ("Call:", "Thought:", "User:")]
# The model leans towards calling, so a question's first call needs these log odds over answering.
FIRST_CALL = 3.5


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
            prompt = chat_prompt(messages, language_of(messages))
            yield from reply.say(prompt=prompt, brevity=BREVITY)
        elif must_call and len(tools) == 1 and not parallel:
            calls = [(yield from _structured_output(reply, messages, tools[0]))]
        else:
            reply.request = replace(reply.request, preamble=guide())
            calls = yield from _Turn(reply, History(messages), tools, must_call, parallel).take()
    except OutOfTokens:  # half a call is no call
        cut_off = True
    yield reply.last_chunk(calls, cut_off)


def _structured_output(reply: Reply, messages: Sequence[BaseMessage], tool: Tool) -> Chunks[Call]:
    """There is nothing to decide, so it needs no guide and no thought."""
    task = section("system", f"Reply with one JSON object, which holds the arguments of:\n{tool}")
    prompt = transcript(messages) + task + opening("assistant")
    text = yield from reply.draft(prompt=prompt, grammar=object_grammar(tool.original))
    return Call(tool.name, json.loads(text))


class _Turn:
    def __init__(
        self, reply: Reply, history: History, tools: Sequence[Tool], must_call: bool, parallel: bool
    ) -> None:
        self.reply, self.history, self.tools = reply, history, tools
        self.must_call, self.parallel = must_call, parallel
        self.maths = [tool for tool in tools if word_problems.is_arithmetic(tool)]
        self.thought = ""  # the model's own words, which are shown beside its calls
        self.hint = ""  # ours, which follow them in its prompt and are never shown

    def take(self) -> Chunks[list[Call]]:
        reply, history = self.reply, self.history
        found = passages.just_found(history)
        doubt, settled = (yield from checks.restriction(reply, history)), False
        if found and len(self.tools) == 1 and not self.must_call:
            # If the only tool has found the answer, there is nothing to think about.
            settled = yield from passages.hold_the_answer(reply, history)
            if not settled and "?" in history.question:  # it would answer from memory
                doubt = doubt or "The documents do not say, so I tell the user that."
        if not settled and (calls := (yield from self._decide())):
            yield AIMessageChunk(content=self.thought)
            return calls
        if doubt and not self.hint:
            self.thought, self.hint = "", doubt
        if found and not self.hint:
            prompt = side_prompt(passages.answer_prompt(history))
            yield from reply.say(brevity=BREVITY_WITH_TOOLS, **prompt)
        else:
            yield from self._answer()
        return []

    def _answer(self) -> Chunks[None]:
        # Naming the language first keeps the model from answering everyone in English.
        start = f"{self._so_far()}\nAnswer in"
        if language := language_of(self.history.messages):
            start += f" {language}:"
        else:
            start += yield from self.reply.draft(start, grammar="start: / [A-Z][a-z]{2,12}:/")
        stop = (*self.reply.request.stop, *NEXT_TURN)
        yield from self.reply.say(start, stop=stop, brevity=BREVITY_WITH_TOOLS)

    def _decide(self) -> Chunks[list[Call]]:
        """The calls to make now. With none, it is time to answer."""
        question, since = self.history.question, self.history.since
        hard = bool(self.maths) and word_problems.needs_solution(question)
        if hard and since:
            calls = yield from self._follow(since[0].text)
            return (yield from self._think()) if calls is None else calls
        if not (hard and self.maths == self.tools and re.search(r"\d", question)):
            calls = yield from self._think()
            if not (hard and calls and any(calls[0].name == tool.name for tool in self.maths)):
                return calls
        self.thought = yield from self._solve()
        calls = yield from self._follow(self.thought)
        return (yield from self._act()) if calls is None else calls

    def _solve(self) -> Chunks[str]:
        """Chain of thought. The model reasons best with no tools in its prompt."""
        history = self.history
        facts = [message.text for message in history.system if re.search(r"\d", message.text)]
        system = SystemMessage(" ".join([*facts, "Work step by step."]))
        prompt = chat_prompt([system, *history.last_exchange(), HumanMessage(history.question)])
        return (yield from self.reply.draft("", LONGEST_SOLUTION, **side_prompt(prompt))).strip()

    def _follow(self, solution: str) -> Chunks[list[Call] | None]:
        """The call for the solution's next calculation. None if it cannot be followed."""
        step = word_problems.next_step(solution, [result.text for result in self.history.results])
        if step is None or (self.must_call and not step.operands):
            return None
        if not (tools := word_problems.suited_to(step.hint, self.maths)):
            return None
        self.hint = step.hint
        tools = [word_problems.limited_to(step.operands, tool) for tool in tools]
        return (yield from self._call(tools, parallel=False)) if step.operands else []

    def _think(self) -> Chunks[list[Call]]:
        start = " So far" if self.history.since else " First I need"
        text = yield from self.reply.draft(f"Thought:{start}", LONGEST_THOUGHT, stop=("\n",))
        self.thought = (start + text).strip()
        return (yield from self._act())

    def _act(self) -> Chunks[list[Call]]:
        reply, history = self.reply, self.history
        start, least = f"{self._so_far()}\n", 0 if history.since else FIRST_CALL
        if not self.must_call and (yield from reply.odds(start, "Call", "Answer")) < least:
            return []
        tools = word_problems.suited_to(self.thought, self.tools) or self.tools
        calls = Sources(history.messages).ready((yield from self._call(tools, self.parallel)))
        tool = next(tool for tool in tools if tool.name == calls[0].name)
        if tool in self.maths:
            return calls
        if self.must_call:
            # It cannot ask in words. But structured output, a tool named like a class, can ask.
            typed = [tool for tool in tools if tool.name[0].isupper()]
            if typed and tool not in typed:
                self.hint = yield from missing_values(reply, history, tool, calls)
            return (yield from self._call(typed, parallel=False)) if self.hint else calls
        alone = len(self.tools) == 1
        looks_around = not alone and not calls[0].args  # as list_tables() does
        if not history.since and not looks_around:
            self.hint = yield from checks.irrelevant_tool(reply, history, tool, alone)
            if self.parallel and not self.hint:
                calls = yield from self._each_case(tool, calls)
        self.hint = self.hint or (yield from missing_values(reply, history, tool, calls))
        return [] if self.hint else calls

    def _each_case(self, tool: Tool, calls: list[Call]) -> Chunks[list[Call]]:
        """A thought that starts with "First" may name only the first of several cases."""
        if not (plan := (yield from checks.cases_left_out(self.reply, self.history, calls))):
            return calls
        more = Sources(self.history.messages).ready((yield from self._call([tool], True, plan)))
        repeats = any(more.count(call) > 1 for call in more)
        return more if len(more) > len(calls) and not repeats else calls

    def _call(self, tools: Sequence[Tool], parallel: bool, plan: str = "") -> Chunks[list[Call]]:
        # In a loop of single calls, each depends on the result of the one before.
        names = [t.name for t in tools if parallel and not self.history.just_called_once(t.name)]
        grammar = calls_grammar(tools, repeatable=names)
        text = yield from self.reply.draft(f"{self._so_far(plan)}\nCall:", grammar=grammar)
        calls = read_calls(f"Call:{text}", tools)
        # A model that has begun to repeat itself goes on until the grammar stops it.
        stuck = calls.count(calls[0]) == MOST_CALLS and str(MOST_CALLS) not in self.history.question
        return calls[:1] if stuck else calls

    def _so_far(self, plan: str = "") -> str:
        return as_text(" ".join(filter(None, ["Thought:", self.thought, self.hint, plan])))
