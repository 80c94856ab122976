"""Messages as the text that the model reads."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, ToolMessage

from agentsteps.base.errors import ExplainedError
from agentsteps.models.embedded.calls import Call, Tool

DEFAULT_SYSTEM = "You are a helpful assistant. Keep your answers short."
# The tokenizer takes these for special tokens, unless a BREAK makes it encode them in two parts.
_SPECIAL_TOKENS = re.compile(
    r"<(?=\||fim_|filename>|gh_stars>|issue_|jupyter_|empty_o|commit_|reponame>)"
)
CLOSING = "<|end_of_text|>\n"
BREAK = "\uffff"  # Unicode promises never to make this a character
SCRIPTS = {"Korean": "[가-힣]", "Japanese": "[ぁ-ヿ]", "Chinese": "[\u4e00-\u9fff]"}


def language_of(messages: Sequence[BaseMessage]) -> str:
    """The user's language, if its alphabet shows it. English in the system prompt overrules it."""
    if any(m.type == "system" and "English" in m.text for m in messages):
        return ""
    texts = (m.text for m in reversed(messages) if m.type == "human")
    # A bare number or code says nothing, so look further back.
    text = next((text for text in texts if re.search(r"(?<!\S)[^\W\d]{2}|[^ -~]", text)), "")
    words = len(re.findall("[A-Za-z]+", text))
    return next((name for name, s in SCRIPTS.items() if len(re.findall(s, text)) > words), "")


def opening(role: str) -> str:
    return f"<|start_of_role|>{as_text(role)}<|end_of_role|>"


def section(role: str, text: str) -> str:
    return f"{opening(role)}{as_text(text)}{CLOSING}"


def as_text(text: str) -> str:
    return _SPECIAL_TOKENS.sub(f"<{BREAK}", text).encode(errors="replace").decode()


@cache
def guide() -> str:
    """Few-shot examples: made-up conversations that show the model how to use tools."""
    text = Path(__file__).with_name("guide.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^\[(\w+)\]\n", text)
    return "".join(
        section(role, body.strip()) for role, body in zip(parts[::2], parts[1::2], strict=True)
    )


def transcript(messages: Sequence[BaseMessage], tools: Sequence[Tool] = ()) -> str:
    """Each turn only adds to the text of the turn before, so the KV cache stays valid."""
    system = DEFAULT_SYSTEM
    if messages and messages[0].type == "system":
        system, messages = _text(messages[0]), messages[1:]
    sections = [section("system", system)]
    if tools:
        sections.append(section("available_tools", "\n".join(map(str, tools))))
    for message in messages:
        if isinstance(message, AIMessage):
            sections.append(section("assistant", _reply(message)))
        elif isinstance(message, ToolMessage):
            failed = message.status == "error" and not message.text.startswith("Error")
            sections.append(section("tool", "Error: " * failed + _text(message)))
        elif isinstance(message, ChatMessage):
            sections.append(section(message.role, _text(message)))
        else:
            role = "system" if message.type == "system" else "user"
            sections.append(section(role, _text(message)))
    return "".join(sections)


def chat_prompt(messages: Sequence[BaseMessage], language: str = "") -> str:
    """The prompt for a reply with no tools."""
    note = language and section("system", f"Answer in {language}, unless told to use another.")
    return transcript(messages) + note + opening("assistant")


def _reply(message: AIMessage) -> str:
    if not message.tool_calls:
        return message.text
    lines = [f"Call: {Call(call['name'], call['args'])}" for call in message.tool_calls]
    return "\n".join([f"Thought: {message.text}", *lines] if message.text else lines)


def _text(message: BaseMessage) -> str:
    if not isinstance(message.content, str):
        for block in message.content_blocks:
            if block["type"] in ("image", "audio", "video", "file"):
                raise ExplainedError(
                    f"The embedded model reads only text, and a message holds {block['type']} "
                    "content. Set LLM_MODEL to a model that takes it."
                )
    return message.text
