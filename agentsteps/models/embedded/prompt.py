"""Messages as the text that the model reads."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, ToolMessage

from agentsteps.base.errors import ExplainedError
from agentsteps.models.embedded.calls import Call, Tool

DEFAULT_SYSTEM = "You are a helpful assistant. Keep your answers short."
# The engine takes these for its own markers, unless a BREAK has it encode them in two parts.
_MARKERS = re.compile(r"<(?=\||fim_|filename>|gh_stars>|issue_|jupyter_|empty_o|commit_|reponame>)")
CLOSING = "<|end_of_text|>\n"
BREAK = "\uffff"  # Unicode promises never to make this a character


def opening(role: str) -> str:
    return f"<|start_of_role|>{as_text(role)}<|end_of_role|>"


def section(role: str, text: str) -> str:
    return f"{opening(role)}{as_text(text)}{CLOSING}"


def as_text(text: str) -> str:
    return _MARKERS.sub(f"<{BREAK}", text).encode(errors="replace").decode()


def transcript(messages: Sequence[BaseMessage], tools: Sequence[Tool] = ()) -> str:
    """Each turn only adds to the text of the turn before, so the engine reads nothing twice."""
    system = DEFAULT_SYSTEM
    if messages and messages[0].type == "system":
        system, messages = _text(messages[0]), messages[1:]
    sections = [section("system", system)]
    if tools:
        sections.append(section("available_tools", "\n".join(map(str, tools))))
    calls: dict[str | None, str] = {}
    results: dict[str, list[str]] = defaultdict(list)  # of each distinct call, for this question
    for message in messages:
        if isinstance(message, AIMessage):
            calls |= {c["id"]: str(Call(c["name"], c["args"])) for c in message.tool_calls}
            sections.append(section("assistant", _reply(message, bool(tools))))
        elif isinstance(message, ToolMessage):
            failed = message.status == "error" and not message.text.startswith("Error")
            same = results[calls.get(message.tool_call_id, message.tool_call_id)]
            text = re.sub(r"\A(-?\d+)\.0\Z", r"\1", _text(message))  # 7.0 tempts it to round
            same.append("Error: " * failed + text)
            sections.append(section("tool", same[-1] + _tally(same)))
        elif isinstance(message, ChatMessage):
            sections.append(section(message.role, _text(message)))
        else:
            results.clear()
            role = "system" if message.type == "system" else "user"
            sections.append(section(role, _text(message)))
    return "".join(sections)


def _tally(results: list[str]) -> str:
    """The model cannot keep count over turns, so a call that keeps giving numbers gets a tally."""
    if len(results) < 2 or not all(re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", r) for r in results):
        return ""
    return f"\n(Try {len(results)}. Total so far: {sum(map(Decimal, results))})"


def _reply(message: AIMessage, with_tools: bool) -> str:
    if message.tool_calls:
        thought = message.text
        lines = [f"Call: {Call(call['name'], call['args'])}" for call in message.tool_calls]
    elif with_tools:
        thought = message.response_metadata.get("thought", "")
        lines = [f"Answer: {message.text}"]
    else:
        return message.text
    return "\n".join([f"Thought: {thought}", *lines] if thought else lines)


def _text(message: BaseMessage) -> str:
    if not isinstance(message.content, str):
        for block in message.content_blocks:
            if block["type"] in ("image", "audio", "video", "file"):
                raise ExplainedError(
                    f"The embedded model reads only text, and a message holds {block['type']} "
                    "content. Set LLM_MODEL to a model that takes it."
                )
    return message.text
