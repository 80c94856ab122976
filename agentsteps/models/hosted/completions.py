"""The parts of a chat completion that ChatOpenAI loses or joins wrongly."""

import json
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGenerationChunk

from agentsteps.guards import mend_calls

DELTA = "raw_delta"
# A thinking model's notes and signatures. Its server refuses a history that lacks them.
_EXTRAS = ("reasoning_content", "reasoning_details", "extra_content")
_OF_CALLS = "tool_call_extra_content"


def keep_extras(raw: dict[str, Any], reply: BaseMessage) -> None:
    reply.additional_kwargs |= {name: raw[name] for name in _EXTRAS if raw.get(name) is not None}
    # Gemini signs the first call of a reply.
    if signed := [c["extra_content"] for c in raw.get("tool_calls") or [] if "extra_content" in c]:
        reply.additional_kwargs[_OF_CALLS] = signed


def send_back_extras(message: BaseMessage, sent: dict[str, Any]) -> None:
    if message.response_metadata.get("model_provider") != "openai":  # another server's notes
        return
    kept = message.additional_kwargs
    sent |= {name: kept[name] for name in _EXTRAS if name in kept}
    for call, extra in zip(sent.get("tool_calls", []), kept.get(_OF_CALLS, []), strict=False):
        call["extra_content"] = extra


class StreamedReply:
    """Lets text through, and holds tool calls back until they are whole.

    LangChain joins the fragments by index alone, and completes or trims JSON until it parses.
    """

    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.extras: dict[str, Any] = {}
        self.finish_reason: str | None = None

    def read(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        delta = chunk.message.additional_kwargs.pop(DELTA, {})
        self.finish_reason = (chunk.generation_info or {}).get("finish_reason", self.finish_reason)
        for name in _EXTRAS:
            if (piece := delta.get(name)) is not None:
                grows = name in self.extras and not isinstance(piece, dict)
                self.extras[name] = self.extras[name] + piece if grows else piece
        for fragment in delta.get("tool_calls") or []:
            self._join(
                {k: v for k, v in (fragment | (fragment.get("function") or {})).items() if v}
            )
        return chunk

    def _join(self, fragment: dict[str, Any]) -> None:
        index = fragment.get("index", 0)
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        if call is None or _starts_another(fragment, call):
            self.calls.append(call := {"index": index, "id": None, "name": "", "arguments": ""})
        piece = fragment.get("arguments", "")
        arguments = call["arguments"] + (piece if isinstance(piece, str) else json.dumps(piece))
        call |= fragment | {"id": call["id"] or fragment.get("id"), "arguments": arguments}

    def ending(self) -> Iterator[ChatGenerationChunk]:
        if not (self.calls or self.extras):
            return
        reply = AIMessage("", response_metadata={"finish_reason": self.finish_reason})
        for call in self.calls:
            name, text = call["name"], call["arguments"]
            if (arguments := json_object(text or "{}")) is None:
                reply.invalid_tool_calls += [invalid_tool_call(name=name, args=text, id=call["id"])]
            else:
                reply.tool_calls += [tool_call(name=name, args=arguments, id=call["id"])]
        last = AIMessageChunk(content="", tool_calls=mend_calls(reply).tool_calls)
        for index, piece in enumerate(last.tool_call_chunks):
            piece["index"] = index
        keep_extras(self.extras | {"tool_calls": self.calls}, last)
        yield ChatGenerationChunk(message=last)


def _starts_another(fragment: dict[str, Any], call: dict[str, Any]) -> bool:
    """Some servers give every call the same index, and some repeat the name in every fragment."""
    if "name" not in fragment or not call["name"]:
        return False
    if fragment["name"] != call["name"] or fragment.get("id", call["id"]) != call["id"]:
        return True
    if "arguments" in fragment:
        return json_object(call["arguments"]) is not None
    return "id" not in fragment and json_object(call["arguments"] or "{}") is not None


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
