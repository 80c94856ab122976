"""Listening on this computer only, and keeping other websites out.

Binding to loopback is not enough: any page open in the browser can send requests to 127.0.0.1,
or point a domain of its own there. The browser names such a page in Origin, and its domain in Host.
"""

import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentsteps.base.errors import ExplainedError

RESPONSE_HEADERS = {
    # Whatever an answer holds, the page can load nothing from elsewhere, nor be framed.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise ExplainedError(
            f"Port {port} is taken, or cannot be used. If this server is already running, use "
            "that one. Otherwise add --port and another number, or --port 0 for any free one."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # send each token at once
    return listener


def is_local(headers: Headers, path: str) -> bool:
    host = headers.get("host", "").lower()
    name, _, port = host.partition(":")
    # A foreign page's GET carries no Origin. It may link to the page, but not call the API.
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return (
        name in ("127.0.0.1", "localhost")
        and (port == "" or port.isdigit())
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and not (foreign and path.startswith(("/api", "/v1")))
    )


class LocalOnly:
    def __init__(self, app: ASGIApp, refusal: dict) -> None:
        self.app, self.refusal = app, refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and not is_local(Headers(scope=scope), scope["path"]):
            app = JSONResponse(self.refusal, 403)
        await app(scope, receive, send_with_headers)
