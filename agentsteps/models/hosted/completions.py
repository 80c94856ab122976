"""The parts of a chat completion that ChatOpenAI loses or joins wrongly."""

import json
import re
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk

from agentsteps.models.hosted.client import StreamedReply, json_object

DELTA = "raw_delta"
# A reasoning model's reasoning and signatures. Its server rejects a history that lacks them.
_EXTRAS = ("reasoning_content", "reasoning_details", "extra_content")
_CALL_EXTRAS = "tool_call_extra_content"


def keep_extras(raw: dict[str, Any], reply: BaseMessage) -> None:
    reply.additional_kwargs |= {name: raw[name] for name in _EXTRAS if raw.get(name) is not None}
    # Gemini signs the first call of a reply.
    if signed := [c["extra_content"] for c in raw.get("tool_calls") or [] if "extra_content" in c]:
        reply.additional_kwargs[_CALL_EXTRAS] = signed


def send_back_extras(message: BaseMessage, sent: dict[str, Any]) -> None:
    if message.response_metadata.get("model_provider") != "openai":  # from another provider
        return
    kept = message.additional_kwargs
    sent |= {name: kept[name] for name in _EXTRAS if name in kept}
    for call, extra in zip(sent.get("tool_calls", []), kept.get(_CALL_EXTRAS, []), strict=False):
        call["extra_content"] = extra


class StreamedCompletion(StreamedReply):
    """Joins the fragments of tool calls, which LangChain would tell apart by index alone."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[dict[str, Any]] = []
        self.extras: dict[str, Any] = {}

    def read(self, chunk: ChatGenerationChunk) -> list[ChatGenerationChunk]:
        delta = chunk.message.additional_kwargs.pop(DELTA, {})
        for name in _EXTRAS:
            if (piece := delta.get(name)) is not None:
                grows = name in self.extras and not isinstance(piece, dict)
                self.extras[name] = self.extras[name] + piece if grows else piece
        for fragment in delta.get("tool_calls") or []:
            self._join(
                {k: v for k, v in (fragment | (fragment.get("function") or {})).items() if v}
            )
        return super().read(chunk)

    def _join(self, fragment: dict[str, Any]) -> None:
        index = fragment.get("index", 0)
        piece = fragment.get("arguments", "")
        piece = piece if isinstance(piece, str) else json.dumps(piece)
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        if call is None or _starts_another(fragment, piece, call):
            self.calls.append(call := {"index": index, "id": None, "name": "", "arguments": ""})
        arguments = call["arguments"] + piece
        call |= fragment | {"id": call["id"] or fragment.get("id"), "arguments": arguments}

    def ending(self) -> list[ChatGenerationChunk]:
        if self.calls or self.extras:
            calls = [
                tool_call_chunk(name=call["name"], args=call["arguments"], id=call["id"], index=n)
                for n, call in enumerate(self.calls)
            ]
            last = AIMessageChunk(content="", tool_call_chunks=calls)
            keep_extras(self.extras | {"tool_calls": self.calls}, last)
            self.held.append(ChatGenerationChunk(message=last))
        return super().ending()


def _starts_another(fragment: dict[str, Any], piece: str, call: dict[str, Any]) -> bool:
    """Some servers give every call the same index, and some repeat the name in every fragment."""
    if "name" not in fragment or not call["name"]:
        return False
    if fragment["name"] != call["name"] or fragment.get("id", call["id"]) != call["id"]:
        return True
    if json_object(piece) and re.search(r"[^\s:,\[]\s*\Z", call["arguments"]):
        return True  # a whole object, where the unfinished call has no place for a value
    if piece:
        return json_object(call["arguments"]) is not None
    return "id" not in fragment and json_object(call["arguments"] or "{}") is not None
