"""Bedrock's Converse and ConverseStream."""

import json
import struct
from zlib import crc32

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from tests.hosted.providers.base import Provider, assistant, halves, require, text_of
from tests.mock_server import Response


class Bedrock(Provider):
    def error(self, status, message, kind="ValidationException"):
        return Response({"message": message}, status, headers={"x-amzn-errortype": kind})

    def rate_limit(self, seconds):
        """It never says how long to wait."""
        return self.error(429, "Too many requests, please wait.", "ThrottlingException")

    def answer(self, request, body):
        require(body["messages"][0]["role"] == "user", "A conversation must start with the user.")
        messages = [SystemMessage(text_of(body["system"]))] if body.get("system") else []
        for sent in body["messages"]:
            blocks = sent["content"]
            require(blocks and all(b.get("text", "-").strip() for b in blocks), "Blank text field.")
            calls = [block["toolUse"] for block in blocks if "toolUse" in block]
            require(not calls or "toolConfig" in body, "The toolConfig field must be defined.")
            if sent["role"] == "assistant":
                calls = [(call["toolUseId"], call["name"], call["input"]) for call in calls]
                messages.append(assistant(text_of(blocks), calls))
                continue
            for block in blocks:
                if result := block.get("toolResult"):
                    text = text_of(result["content"])
                    messages.append(ToolMessage(text, tool_call_id=result["toolUseId"]))
                else:
                    messages.append(HumanMessage(block["text"]))
        specs = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", [])]
        tools = [(spec["name"], spec["inputSchema"]["json"]) for spec in specs]
        stop = body.get("inferenceConfig", {}).get("stopSequences")
        text, calls = self.reply(messages, tools, stop=stop)

        blocks = [{"text": text}] * bool(text)
        blocks += [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
        return respond(request, blocks, "tool_use" if calls else "end_turn")


def respond(request, blocks, reason):
    usage = {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}
    counts = {"usage": usage, "metrics": {"latencyMs": 1}}
    if request.path.endswith("/converse"):
        message = {"role": "assistant", "content": blocks}
        return Response({"output": {"message": message}, "stopReason": reason} | counts)
    stream = frame("messageStart", {"role": "assistant"})
    for index, block in enumerate(blocks):
        at = {"contentBlockIndex": index}
        if call := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
            stream += frame("contentBlockStart", at | {"start": start})
        text = call["input"] if call else block["text"]  # input may be text, to stream bad JSON
        for half in halves(text if isinstance(text, str) else json.dumps(text)):
            delta = {"toolUse": {"input": half}} if call else {"text": half}
            stream += frame("contentBlockDelta", at | {"delta": delta})
        stream += frame("contentBlockStop", at)
    stream += frame("messageStop", {"stopReason": reason}) + frame("metadata", counts)
    return Response(stream, content_type="application/vnd.amazon.eventstream")


def frame(kind, payload):
    """One message of AWS's event stream encoding."""
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in [(b":event-type", kind.encode()), (b":message-type", b"event")]
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", crc32(prelude)) + headers + body
    return message + struct.pack(">I", crc32(message))
