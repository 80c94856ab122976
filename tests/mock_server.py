"""An HTTP server on loopback that stands in for a provider, under the real client.

Responses in `queue` are sent first, the last one repeatedly. With none queued, it speaks
OpenAI's chat protocol, and `model` (the fake, with the lessons' scripts) decides what to say.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_core.messages import convert_to_messages

from agentsteps.documents.embeddings import HashedEmbeddings
from agentsteps.fake import ScriptedChatModel
from agentsteps.models.scripted import demonstrations


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


@dataclass
class Response:
    body: object = b""  # bytes, text, an iterator of bytes to trickle, or anything else as JSON
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


def failure(status, message="failed", code=None):
    error = {"message": message, "type": code or "error", "code": code}
    return Response({"error": error}, status, headers={"retry-after-ms": "1"})


def events(*items, done=True):
    lines = [f"data: {json.dumps(item)}\n\n" for item in items] + ["data: [DONE]\n\n"] * done
    return Response("".join(lines), content_type="text/event-stream")


def delta(finish=None, **fields):
    choice = {"index": 0, "delta": {"role": "assistant", **fields}, "finish_reason": finish}
    return {"id": "reply", "object": "chat.completion.chunk", "model": "mock", "choices": [choice]}


def completion(text="", calls=(), finish=None):
    """A reply in OpenAI's format, streamed if asked. A call is (id, name, arguments as text)."""
    tool_calls = [
        {"index": n, "id": id, "type": "function", "function": {"name": name, "arguments": args}}
        for n, (id, name, args) in enumerate(calls)
    ]
    finish = finish or ("tool_calls" if calls else "stop")
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}

    def respond(request):
        if request.body.get("stream"):
            return events(
                *(delta(content=text[at : at + 8]) for at in range(0, len(text), 8)),
                *(delta(tool_calls=[call]) for call in tool_calls),
                delta(finish) | {"usage": usage},
            )
        message = {"role": "assistant", "content": text}
        message |= {"tool_calls": tool_calls} if calls else {}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return Response({"id": "reply", "model": "mock", "choices": [choice], "usage": usage})

    return respond


class MockServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.queue = []  # each a Response, or a function from a Request to one
        self.model = ScriptedChatModel(demonstrations())
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not self.closing.is_set():
            super().handle_error(request, client_address)

    def silence(self, request):
        """Queue this for a server that never answers."""
        self.closing.wait(30)
        return Response(status=504)

    def respond(self, request):
        self.requests.append(request)
        response = self.queue.pop(0) if len(self.queue) > 1 else [*self.queue, self._chat][0]
        while callable(response):
            response = response(request)
        body = response.body
        if not isinstance(body, bytes | Iterator):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        return response, body

    def _chat(self, request):
        body = request.body
        if request.path.endswith("/embeddings"):
            vectors = HashedEmbeddings().embed_documents(body["input"])
            return Response({"data": [{"embedding": vector} for vector in vectors]})
        schema = body.get("response_format", {}).get("json_schema")
        tools = body.get("tools") or ([{"type": "function", "function": schema}] if schema else [])
        messages = convert_to_messages(
            [m | {"content": m["content"] or ""} for m in body["messages"]]
        )
        reply = self.model.invoke(messages, tools=tools, stop=body.get("stop"))
        calls = [(c["id"], c["name"], json.dumps(c["args"])) for c in reply.tool_calls]
        return completion(calls[0][2]) if schema else completion(reply.text, calls)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = json.loads(sent) if sent.startswith(b"{") else {}
        response, body = self.server.respond(Request(self.path, headers, sent))
        self.send_response(response.status)
        standard = {"content-type": response.content_type}
        if isinstance(body, bytes):
            standard["content-length"], body = len(body), [body]
        for name, value in (standard | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # the client gave up
            for piece in body:
                self.wfile.write(piece)

    do_GET = do_POST

    def log_message(self, *_):
        pass
