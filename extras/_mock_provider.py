"""A mock provider on this computer, so that failures.py can fail safely and for free."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

KEY = "the-right-key"
CONTEXT_TOKENS = 400


class Provider(BaseHTTPRequestHandler):
    """Checks the address, the key and the length, and refuses in OpenAI's format."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        tokens = sum(len(message["content"]) for message in messages) // 4
        if self.path != "/v1/chat/completions":
            self.refuse(404, "not_found", f"There is nothing at {self.path}")
        elif self.headers["Authorization"] != f"Bearer {KEY}":
            self.refuse(401, "invalid_api_key", "Incorrect API key")
        elif tokens > CONTEXT_TOKENS:
            self.refuse(400, "context_length_exceeded", f"{tokens} tokens is too many")
        else:
            reply = {"role": "assistant", "content": f"Accepted. Messages: {len(messages)}"}
            self.send(200, {"choices": [{"message": reply, "finish_reason": "stop"}]})

    def refuse(self, status: int, code: str, message: str) -> None:
        self.send(status, {"error": {"code": code, "message": message}})

    def send(self, status: int, body: dict) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def mock_provider() -> Iterator[str]:
    """Serve until the block ends, and give the server's address."""
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
