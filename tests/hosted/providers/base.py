import json
import re
from uuid import uuid4

from langchain_core.messages import AIMessage

from tests.mock_server import Response


class Refusal(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refusal(message)


def text_of(content):
    if isinstance(content, list):
        return "".join(block.get("text") or "" for block in content)
    return content or ""


def assistant(text, calls):
    return AIMessage(text, tool_calls=[{"id": i, "name": n, "args": a} for i, n, a in calls])


def named_events(items):
    lines = (f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)
    return Response("".join(lines), content_type="text/event-stream")


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class Provider:
    """Queue one on a MockServer. `answer` reads a request, calls `reply`, and writes a response."""

    def __init__(self, model):
        self.model = model
        self.refusals = []
        self.signatures = set()

    def __call__(self, request):
        try:
            return self.answer(request, request.body)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return self.error(400, str(refusal))

    def error(self, status, message):
        return Response({"error": {"message": message, "type": "invalid_request_error"}}, status)

    def rate_limit(self, seconds):
        response = self.error(429, "Rate limit reached on requests per minute (RPM).")
        response.headers["retry-after"] = str(seconds)
        return response

    def sign(self):
        self.signatures.add(signature := uuid4().hex)
        return signature

    def reply(self, messages, tools, schema=None, stop=None):
        """The script's text and calls. A tool, like the schema, is a name and its parameters."""
        waiting = set()
        for message in messages:
            if message.type == "tool":
                require(message.tool_call_id in waiting, "A tool result answers no call.")
                waiting.remove(message.tool_call_id)
            else:
                require(not waiting, "Each tool call must be followed by its result.")
                waiting = {call["id"] for call in getattr(message, "tool_calls", [])}
        require(not waiting, "Each tool call must be followed by its result.")
        require(all(re.fullmatch(r"[\w-]{1,64}", name) for name, _ in tools), "Bad tool name.")

        offered = [
            {"type": "function", "function": {"name": name, "parameters": parameters}}
            for name, parameters in ([schema] if schema else tools)
        ]
        reply = self.model.invoke(messages, tools=offered, stop=stop)
        if schema and reply.tool_calls:
            return json.dumps(reply.tool_calls[0]["args"]), []
        return reply.text, [(call["id"], call["name"], call["args"]) for call in reply.tool_calls]
