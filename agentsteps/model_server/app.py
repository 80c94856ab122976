"""The routes, and errors in OpenAI's format."""

import asyncio
import base64
import json
import traceback
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse
from langchain_core.embeddings import Embeddings
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from agentsteps.base.errors import ExplainedError
from agentsteps.base.loopback import LocalOnly
from agentsteps.model_server.chat import ChatRequest, Completion

MAX_REQUEST_BYTES = 4_000_000
NO_SUCH_ROUTE = (
    "This server has POST /v1/chat/completions, POST /v1/embeddings and GET /v1/models. End the "
    "base URL with /v1. If ChatOpenAI chose the Responses API, pass use_responses_api=False."
)


@dataclass(frozen=True)
class Models:
    chat: BaseChatModel
    chat_name: str
    embeddings: Embeddings
    embeddings_name: str


class EmbeddingRequest(BaseModel):
    input: str | list[str] | list[int] | list[list[int]] = Field(min_length=1)
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None

    def texts(self) -> list[str]:
        one = isinstance(self.input, str) or isinstance(self.input[0], int)
        items: list[Any] = [self.input] if one else list(self.input)
        return [item if isinstance(item, str) else _from_tokens(item) for item in items]


def create_app(models: Models) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.models = models
    refusal = HTTPException(403, "This server answers programs on this computer, not web pages.")
    app.add_middleware(LocalOnly, refusal=_describe(refusal)[1])

    @app.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        parsed = ChatRequest.model_validate_json(await _body(request))
        completion = Completion(models.chat, models.chat_name, parsed)
        if not parsed.stream:
            return JSONResponse(await _while_connected(request, completion.whole()))
        chunks = completion.chunks()
        # Until the first chunk is sent, a failure can still have its HTTP status.
        first = await _while_connected(request, anext(chunks))
        return StreamingResponse(_events(first, chunks), media_type="text/event-stream")

    @app.post("/v1/embeddings")
    async def embed(request: Request) -> Response:
        parsed = EmbeddingRequest.model_validate_json(await _body(request))
        texts = await asyncio.to_thread(parsed.texts)
        vectors: list[Any] = await models.embeddings.aembed_documents(texts)
        if parsed.dimensions not in (None, size := len(vectors[0])):
            raise ExplainedError(f"These vectors have {size} numbers. Leave `dimensions` out.")
        if parsed.encoding_format == "base64":
            vectors = [base64.b64encode(np.array(v, "<f4").tobytes()).decode() for v in vectors]
        data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
        usage = {"prompt_tokens": 0, "total_tokens": 0}  # not counted
        return JSONResponse(
            {"object": "list", "model": models.embeddings_name, "data": data, "usage": usage}
        )

    @app.get("/v1/models")
    async def list_models() -> dict:
        about = {"object": "model", "created": 0, "owned_by": "agentsteps"}
        names = (models.chat_name, models.embeddings_name)
        return {"object": "list", "data": [{"id": name, **about} for name in names]}

    async def fail(request: Request, error: Exception) -> Response:
        status, body = _describe(error)
        return JSONResponse(body, status)

    for kind in (HTTPException, ValueError, ExplainedError, ContextOverflowError, Exception):
        app.add_exception_handler(kind, fail)
    return app


def _describe(error: Exception) -> tuple[int, dict]:
    """The HTTP status, and the body that OpenAI's clients expect of an error."""
    status, message, code = 400, str(error), None
    if isinstance(error, HTTPException):
        status = error.status_code
        message = NO_SUCH_ROUTE if status in (404, 405) else error.detail
    elif isinstance(error, ValidationError):
        problems = (f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}" for e in error.errors())
        message = f"Correct the request. {'; '.join(problems)[:500]}"
    elif isinstance(error, ContextOverflowError):
        code = "context_length_exceeded"  # ChatOpenAI looks for it in the message
        message += f" Send less, or restart the server with a larger LLM_CONTEXT_TOKENS ({code})."
    elif not isinstance(error, ValueError | ExplainedError):
        traceback.print_exception(error)
        status, message = 500, f"{error!r}. The server's terminal has the traceback."
    kind = "server_error" if status == 500 else "invalid_request_error"
    return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > MAX_REQUEST_BYTES:
            limit = f"{MAX_REQUEST_BYTES // 10**6} MB"
            raise HTTPException(413, f"The request is over the limit of {limit}. Send less.")
    return body


async def _while_connected[T](request: Request, work: Awaitable[T]) -> T:
    """Run the work, and cancel it if the client disconnects, which ends request.receive()."""
    working, disconnect = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, disconnect], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(499, "The client disconnected.")
        return working.result()
    finally:
        working.cancel()
        disconnect.cancel()


async def _events(first: dict, rest: AsyncIterator[dict]) -> AsyncIterator[str]:
    yield f"data: {json.dumps(first)}\n\n"
    try:
        async for chunk in rest:
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"
    except Exception as error:
        yield f"data: {json.dumps(_describe(error)[1])}\n\n"


def _from_tokens(tokens: list[int]) -> str:
    """By default, LangChain's OpenAIEmbeddings sends OpenAI's token ids in place of text."""
    import tiktoken

    try:
        return tiktoken.get_encoding("cl100k_base").decode(tokens)
    except Exception as error:  # its vocabulary is a download, which the client has made too
        raise ExplainedError(
            "These token ids could not be turned back into text. Send text: with "
            "OpenAIEmbeddings, pass check_embedding_ctx_length=False."
        ) from error
