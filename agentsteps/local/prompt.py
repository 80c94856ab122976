"""Messages as the text that the model reads."""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, ToolMessage

from agentsteps.errors import ExplainedError
from agentsteps.local.calls import Call, Tool

DEFAULT_SYSTEM = "You are a helpful assistant. Keep your answers short."
# The engine takes these for its own markers, unless an invisible space breaks them up.
_MARKERS = re.compile(r"<(?=\||fim_|filename>|gh_stars>|issue_|jupyter_|empty_o|commit_|reponame>)")
INVISIBLE = "\u200b"


def opening(role: str) -> str:
    return f"<|start_of_role|>{as_text(role)}<|end_of_role|>"


def section(role: str, text: str) -> str:
    return f"{opening(role)}{as_text(text)}<|end_of_text|>\n"


def as_text(text: str) -> str:
    return _MARKERS.sub(f"<{INVISIBLE}", text).encode(errors="replace").decode()


def transcript(messages: Sequence[BaseMessage], tools: Sequence[Tool] = ()) -> str:
    """Each turn only adds to the text of the turn before, so the engine reads nothing twice."""
    system = DEFAULT_SYSTEM
    if messages and messages[0].type == "system":
        system, messages = _text(messages[0]), messages[1:]
    sections = [section("system", system)]
    if tools:
        sections.append(section("available_tools", "\n".join(map(str, tools))))
    for message in messages:
        if isinstance(message, AIMessage):
            sections.append(section("assistant", _reply(message, bool(tools))))
        elif isinstance(message, ToolMessage):
            failed = message.status == "error" and not message.text.startswith("Error")
            sections.append(section("tool", "Error: " * failed + _text(message)))
        elif isinstance(message, ChatMessage):
            sections.append(section(message.role, _text(message)))
        else:
            role = "system" if message.type == "system" else "user"
            sections.append(section(role, _text(message)))
    return "".join(sections)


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
