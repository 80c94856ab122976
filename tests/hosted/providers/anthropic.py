"""Anthropic's Messages API."""

import json
import re

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from tests.hosted.providers.base import Provider, assistant, halves, named_events, require, text_of
from tests.mock_server import Response


class Anthropic(Provider):
    def answer(self, request, body):
        require(request.path.startswith("/v1/messages"), f"Unknown path {request.path}")
        require("max_tokens" in body, "max_tokens: Field required")
        thinks = re.match(r"claude-\w+-[5-9]", body["model"])
        if thinks:
            require(body.get("temperature", 1) == 1, "`temperature` is deprecated for this model.")
            forced = body.get("tool_choice", {}).get("type") in ("tool", "any")
            require(not forced, "This model does not allow a forced tool_choice.")
            require(body["messages"][-1]["role"] == "user", "Prefill is not supported.")
        messages = [SystemMessage(text_of(body["system"]))] if body.get("system") else []
        for sent in body["messages"]:
            messages += self.read(sent, thinks)
        tools = [(tool["name"], tool["input_schema"]) for tool in body.get("tools", [])]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        schema = schema and (schema.get("title"), schema)
        text, calls = self.reply(messages, tools, schema, body.get("stop_sequences"))

        blocks = [{"type": "thinking", "thinking": "Hm.", "signature": self.sign()}] * bool(thinks)
        blocks += [{"type": "text", "text": text}] * bool(text)
        blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        return respond(body, blocks, "tool_use" if calls else "end_turn")

    def read(self, sent, thinks):
        blocks = sent["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        require(sent["role"] in ("user", "assistant"), f"Unexpected role {sent['role']}")
        require(blocks and all(b.get("text", "-").strip() for b in blocks), "Empty content.")
        require(not any("index" in b or "partial_json" in b for b in blocks), "Extra inputs.")
        if sent["role"] == "assistant":
            calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
            require(len({id for id, _, _ in calls}) == len(calls), "tool_use ids must be unique")
            if thinks and calls:
                require(blocks[0].get("signature") in self.signatures, "Expected `thinking` first.")
            return [assistant(text_of(blocks), calls)]
        return [
            ToolMessage(text_of(b["content"]), tool_call_id=b["tool_use_id"])
            if b["type"] == "tool_result"
            else HumanMessage(b["text"])
            for b in blocks
        ]


def respond(body, blocks, reason):
    """A tool's input may be given as text, to stream JSON that is cut short."""
    usage = {"input_tokens": 11, "output_tokens": 7}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    if not body.get("stream"):
        return Response(message | {"content": blocks, "stop_reason": reason, "usage": usage})
    items = [{"type": "message_start", "message": message | {"content": [], "usage": usage}}]
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": h} for h in halves(text)]
        else:
            empty = {field: "" for field in block if field != "type"}
            deltas = [{"type": f"{field}_delta", field: block[field]} for field in empty]
        items += [{"type": "content_block_start", "index": index, "content_block": block | empty}]
        items += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        items += [{"type": "content_block_stop", "index": index}]
    ending = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    return named_events([*items, ending, {"type": "message_stop"}])
