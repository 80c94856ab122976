"""Converts Python values to JSON for the page, and the page's edited JSON back to values."""

import math
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from pydantic import BaseModel

from agentsteps.base.errors import redact

MESSAGE_FIELDS = ("id", "name", "tool_calls", "invalid_tool_calls", "tool_call_id", "status")
LONGEST_BLOCK = 500  # characters of a content block, such as an image
SECRET = re.compile("key|secret|password|credential|auth|header|(?<!max_)token(?!s)", re.IGNORECASE)


def plain(value: Any, depth: int = 0) -> Any:
    """Any value, as strict JSON."""
    if value is None or type(value) in (str, bool):
        return value
    if depth > 40:  # it may contain itself
        return "[nested too deeply to show]"
    if isinstance(value, list | tuple | set):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, BaseMessage):
        return plain_message(value, "artifact")
    if isinstance(value, BaseModel) or (is_dataclass(value) and not isinstance(value, type)):
        return plain(members(value), depth + 1)
    if isinstance(value, Enum):
        return plain(value.value, depth + 1)
    if isinstance(value, int):
        return value if value.bit_length() < 10_000 else hex(value)  # Python will not print more
    return value if isinstance(value, float) and math.isfinite(value) else str(value)


def members(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value)


def plain_message(message: BaseMessage, *more: str) -> dict[str, Any]:
    held = vars(message)
    shown = {name: plain(held[name]) for name in (*MESSAGE_FIELDS, *more) if held.get(name)}
    parts = [] if isinstance(message.content, str) else message.content
    blocks = [part for part in parts if isinstance(part, dict) and part.get("type") != "text"]
    extra = {k: v for k, v in message.additional_kwargs.items() if v and k != "tool_calls"}
    shown |= {name: _clip(plain(v)) for name, v in (("blocks", blocks), ("extra", extra)) if v}
    role = message.type.removesuffix("MessageChunk").lower()
    return {"role": role, "text": str(message.text), **shown}


def _clip(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clip(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clip(item) for item in value]
    if isinstance(value, str) and len(value) > LONGEST_BLOCK:
        return f"{value[:LONGEST_BLOCK]}[... {len(value):,} characters in all]"
    return value


def plain_options(options: Any) -> Any:
    """A model call's parameters. One that may hold a key is named, but its value is hidden."""
    if not isinstance(options, Mapping):
        return redact(options) if isinstance(options, str) else plain(options)
    shown = {}
    for name, value in options.items():
        if name in ("tools", "response_format", "ls_structured_output_format"):
            shown[name] = plain(value)  # a schema's field may be called "key"
        elif value is not None and name != "_type":
            shown[str(name)] = "[hidden]" if SECRET.search(str(name)) else plain_options(value)
    return shown


def from_plain(edited: Any, old: Any) -> Any:
    """The value for an edited plain(old). Unchanged parts keep their original objects."""
    if repr(edited) == repr(plain(old)):  # not ==, because 1 == True
        return old
    if isinstance(edited, dict) and {"role", "text"} <= edited.keys():
        if isinstance(old, BaseMessage):
            return _message_from_plain(edited, old)
    elif isinstance(edited, list) and isinstance(old, list | tuple | set):
        return type(old)(_items_from_plain(edited, list(old)))
    if isinstance(edited, dict) and isinstance(old, Mapping):
        keys = {str(key): key for key in old}
        return {keys.get(k, k): from_plain(v, old.get(keys.get(k))) for k, v in edited.items()}
    if isinstance(edited, dict) and isinstance(old, BaseModel):
        return old.model_validate(from_plain(edited, members(old)))
    if isinstance(edited, dict) and is_dataclass(old) and not isinstance(old, type):
        return replace(old, **from_plain(edited, members(old)))
    return type(old)(edited) if isinstance(old, Enum) else edited


def _items_from_plain(edited: list, old: list) -> list:
    same = {repr(plain(item)): item for item in old}
    by_id = {item.id: item for item in old if isinstance(item, BaseMessage)}
    items = []
    for position, item in enumerate(edited):
        if repr(item) in same:
            items.append(same[repr(item)])
        elif by_id and isinstance(item, dict) and "text" in item:
            items.append(_message_from_plain(item, by_id.get(item.get("id", ""))))
        else:
            items.append(from_plain(item, old[min(position, len(old) - 1)] if old else None))
    return items


def _message_from_plain(edited: dict[str, Any], old: BaseMessage | None) -> BaseMessage:
    given = {name: edited[name] for name in (*MESSAGE_FIELDS, "artifact") if name in edited}
    content: Any = edited["text"]
    if old and not isinstance(old.content, str):
        blocks = [b for b in old.content if isinstance(b, dict) and b.get("type") != "text"]
        if blocks and "blocks" in edited:
            content = [{"type": "text", "text": content}, *blocks]
    return convert_to_messages([{"role": edited["role"], "content": content, **given}])[0]
