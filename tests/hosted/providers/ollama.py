"""Ollama's /api/chat."""

import json

from langchain_core.messages import ToolMessage, convert_to_messages

from tests.hosted.providers.base import Provider, assistant, halves, require
from tests.mock_server import Response


class Ollama(Provider):
    def error(self, status, message):
        return Response({"error": message}, status)

    def answer(self, request, body):
        require(request.path == "/api/chat", f"Unknown path {request.path}")
        # Ollama would not refuse this. It would drop the start of the prompt and say nothing.
        context = body["options"].get("num_ctx", 4096)
        require(len(json.dumps(body)) // 4 < context, "The prompt is longer than num_ctx.")
        messages, answered = [], 0
        for sent in body["messages"]:
            text = sent.get("content", "")
            if sent["role"] == "assistant":
                calls = [call["function"] for call in sent.get("tool_calls", [])]
                require(all(isinstance(c["arguments"], dict) for c in calls), "cannot unmarshal")
                calls = [(str(n), c["name"], c["arguments"]) for n, c in enumerate(calls)]
                messages.append(assistant(text, calls))
                answered = 0
            elif sent["role"] == "tool":  # matched by order
                messages.append(ToolMessage(text, tool_call_id=str(answered)))
                answered += 1
            else:
                messages += convert_to_messages([(sent["role"], text)])
        tools = [
            (t["function"]["name"], t["function"]["parameters"]) for t in body.get("tools", [])
        ]
        schema = body.get("format") and (body["format"].get("title"), body["format"])
        text, calls = self.reply(messages, tools, schema, body["options"].get("stop"))

        asked = [{"function": {"name": name, "arguments": args}} for _, name, args in calls]
        return lines(*({"content": half} for half in halves(text)), {"tool_calls": asked})


def lines(*messages):
    parts = [{"message": {"role": "assistant", "content": ""} | m, "done": False} for m in messages]
    last = {"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": "stop"}
    parts.append(last | {"prompt_eval_count": 11, "eval_count": 7})
    return Response("".join(json.dumps({"model": "mock"} | part) + "\n" for part in parts))
