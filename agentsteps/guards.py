"""Two guards (checks) for an agent loop: one before the model call, one after.

    reply = check_reply(model.invoke(fit_history(messages)))

extras/failures.py shows what goes wrong without them.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, trim_messages
from langchain_core.messages.tool import ToolCall, tool_call

from agentsteps.base.errors import ExplainedError, no_tool_calling
from agentsteps.base.settings import load_settings

CANCELLED = "Outcome unknown: the run was stopped, so this call may or may not have taken effect."
CUT_MARK = "\n[... cut to fit the model's context]"
# ToolNode skips a call that it cannot read, and runs one that was cut off. Under this name,
# which no tool has, either kind gets an error result instead.
BROKEN_CALL = "broken_call"

_CALL_BLOCKS = ("tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call")
_TOKEN = re.compile(rb" ?[A-Za-z]{1,4}|.", re.DOTALL)
_CALL_AS_TEXT = re.compile(
    r"(?<!`)(<tool_call>\s*[\[{<]|<function=\w|\[TOOL_CALLS\]|<\|python_tag\|>)"
    r'|\A\s*(```\w*\s*)?\[?\s*\{\s*("type":\s*"function",\s*)?("function":\s*\{\s*)?'
    r'"name":\s*"[^"]+",\s*"(arguments|parameters)":'
)


def fit_history(
    messages: Sequence[BaseMessage], context_tokens: int | None = None
) -> list[BaseMessage]:
    """A copy of the history that a model will accept: every call answered, and short enough.

    A turn is a question and all that follows it. The oldest turns are dropped, each as a whole.
    The system message and the current question always stay.
    """
    context_tokens = context_tokens or load_settings().context_tokens
    budget = context_tokens * 3 // 4  # the rest is for the tool schemas and the reply
    history = pair_calls_with_results(messages)
    if count_tokens(history) <= budget:
        return history

    system = history[:1] if history[0].type == "system" else []
    asked = max((i for i, m in enumerate(history) if m.type == "human"), default=len(system))
    earlier, turn = history[len(system) : asked], history[asked:]
    room = budget - count_tokens(system)
    longest = room
    # Shorten huge results and questions, or they would push out every turn before them.
    for position, message in enumerate(earlier):
        if message.type == "tool" or (message.type == "human" and count_tokens([message]) > room):
            earlier[position] = _cut(message, room // 4)
    while count_tokens(turn) > room and longest > 20:
        longest = longest * 3 // 4
        turn = [_cut(m, longest) if m.type == "tool" else m for m in turn]
    if count_tokens(turn) > room:
        raise ExplainedError(
            f"The question needs about {count_tokens(turn)} tokens, and there is room for {room}. "
            f"Shorten it, or raise LLM_CONTEXT_TOKENS (now {context_tokens}) if the model allows."
        )
    kept = trim_messages(
        earlier,
        max_tokens=room - count_tokens(turn),
        token_counter=count_tokens,
        strategy="last",
        start_on="human",
    )
    return [*system, *kept, *turn]


def check_reply(reply: AIMessage) -> AIMessage:
    """The reply, repaired so that the loop can go on: no broken call runs. Its text is kept."""
    reply = repair_calls(reply)
    if not reply.tool_calls and _CALL_AS_TEXT.search(reply.text):
        raise ExplainedError(no_tool_calling("The model wrote its tool call as plain text"))
    return reply


def repair_calls(reply: AIMessage) -> AIMessage:
    """Give every call an id of its own, and rename those that must not run to BROKEN_CALL."""
    calls = list(reply.tool_calls)
    cut_off = was_cut_off(reply)
    problem = "were cut off by the length limit" if cut_off else "were not one valid JSON object"
    calls += [_broken(request, problem) for request in reply.invalid_tool_calls]
    # LangChain completes the JSON of a cut-off call: {"a": 25} cut after the 2 reads as {"a": 2}.
    if cut_off and calls and calls[-1]["name"] != BROKEN_CALL:
        calls[-1] = _broken(calls[-1], problem)
    for number, request in enumerate(calls):
        if not request["id"] or request["id"] in [c["id"] for c in calls[:number]]:
            calls[number] = {**request, "id": f"call_{uuid4().hex[:8]}"}
    if calls == reply.tool_calls:
        return reply
    return _with_calls(reply, calls)


def was_cut_off(message: BaseMessage) -> bool:
    """Whether the length limit ended this reply before the model did."""
    reasons = ("normalized_finish_reason", "finish_reason", "done_reason")
    return any(message.response_metadata.get(reason) == "length" for reason in reasons)


def count_tokens(messages: Iterable[BaseMessage]) -> int:
    """A high estimate. The usual four characters a token is far too low for Korean or digits."""
    return sum(
        5 + _TOKEN.subn(b"", _utf8(m.text + str(getattr(m, "tool_calls", "") or "")))[1]
        for m in messages
    )


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _broken(request: Any, problem: str) -> ToolCall:
    # The text may hold several calls, so the model must see all that did not run.
    written = f": {request['args'][:200]}" if isinstance(request.get("args"), str) else ""
    arguments = {
        "tool": request["name"] or "unnamed",
        "problem": f"its arguments {problem}{written}",
    }
    return tool_call(name=BROKEN_CALL, args=arguments, id=request["id"])


def _with_calls(reply: AIMessage, calls: list[ToolCall]) -> AIMessage:
    """Some providers repeat each call as a content block. Drop those, and keep the others."""
    content = reply.content
    if isinstance(content, list):
        content = [b for b in content if isinstance(b, str) or b.get("type") not in _CALL_BLOCKS]
    return reply.model_copy(
        update={"content": content, "tool_calls": calls, "invalid_tool_calls": []}
    )


def pair_calls_with_results(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Follow each call with exactly one result, and drop results that have no call."""
    history: list[BaseMessage] = []
    for position, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            continue
        # Calls at the very end are still to run, perhaps after an approval.
        if not isinstance(message, AIMessage) or position == len(messages) - 1:
            history.append(message)
            continue
        results: dict[str | None, BaseMessage] = {}
        for later in range(position + 1, len(messages)):
            if not isinstance(result := messages[later], ToolMessage):
                break
            results[result.tool_call_id] = result
        calls, answers = [], []
        for request in message.tool_calls:
            answer = results.get(request["id"]) or _error(request, CANCELLED)
            if request["name"] == BROKEN_CALL:  # show the model its own call, and the real problem
                facts = request["args"]
                request = tool_call(name=facts.get("tool", "unnamed"), args={}, id=request["id"])
                answer = _error(request, f"Error: {facts.get('problem')}. Make the call again.")
            calls.append(request)
            answers.append(answer)
        if calls != message.tool_calls or message.invalid_tool_calls:
            message = _with_calls(message, calls)
        history += [message, *answers]
    return history


def _error(request: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=request["id"], name=request["name"], status="error")


def _cut(message: BaseMessage, tokens: int) -> BaseMessage:
    """Shorten a message to about this many tokens, with a mark that says so."""
    if count_tokens([message]) <= tokens:
        return message
    pieces = _TOKEN.findall(_utf8(message.text.removesuffix(CUT_MARK)[: tokens * 5]))
    text = b"".join(pieces[: max(tokens - 25, 0)]).decode(errors="ignore")
    return message.model_copy(update={"content": text + CUT_MARK})
