"""OpenAI, and the gateways and servers that copy its chat completions API more or less."""

import re
import time
import warnings
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

import httpx2
import langchain_openai
import openai
from langchain_core.exceptions import ModelInvalidRequestError, OutputParserException
from langchain_core.messages import BaseMessage
from langchain_core.output_parsers import PydanticOutputParser
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from pydantic import BaseModel, model_validator

from agentsteps.models.hosted.client import Client
from agentsteps.models.hosted.completions import (
    DELTA,
    StreamedReply,
    json_object,
    keep_extras,
    send_back_extras,
)


class ChatOpenAI(Client, langchain_openai.ChatOpenAI):
    max_retries: int | None = 0
    stream_usage: bool | None = True
    require_finish_signal: bool | None = True

    @model_validator(mode="after")
    def _set_up(self) -> Self:
        # From GPT-5.6 on, tools work only through the Responses API.
        if self.use_responses_api is None and re.match(r"gpt-(5\.[6-9]|[6-9])", self.model_name):
            self.use_responses_api = True
        # A server may send content as a list of blocks. LangChain reads it; the SDK only warns.
        warnings.filterwarnings("ignore", "(?s)Pydantic serializer warnings.*'content'")
        if self.root_client:
            hooks = self.root_client._client.event_hooks["response"]
            if _ignore_keep_alives not in hooks:  # models share their HTTP client
                hooks.append(_ignore_keep_alives)
        return self

    def with_structured_output(self, schema: Any = None, **options: Any) -> Runnable:
        """On a gateway, ask for a JSON schema. Failing that, ask for a tool call."""
        usual = super().with_structured_output
        if self.use_responses_api is not False or options.keys() - {"include_raw"}:
            return usual(schema, **options)
        first = usual(schema, **options)
        if isinstance(schema, type) and issubclass(schema, BaseModel) and not any(options.values()):
            strict = openai.pydantic_function_tool(schema)["function"]["parameters"]
            wanted = {"name": schema.__name__, "schema": strict, "strict": True}
            asked = self.bind(response_format={"type": "json_schema", "json_schema": wanted})
            first = asked | _after_thinking | PydanticOutputParser(pydantic_object=schema)
        as_call = usual(schema, method="function_calling", tool_choice="required", **options)
        refused = (ModelInvalidRequestError, openai.UnprocessableEntityError, OutputParserException)
        return first.with_fallbacks([as_call | _present], exceptions_to_handle=refused)

    def _get_request_payload(self, input_: Any, **options: Any) -> dict:
        payload = super()._get_request_payload(input_, **options)
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload.get("messages", []), strict=False):
            send_back_extras(message, sent)
        return payload

    def _create_chat_result(self, response: Any, generation_info: dict | None = None) -> ChatResult:
        for choice in getattr(response, "choices", None) or []:
            for call in choice.message.tool_calls or []:
                # ChatOpenAI reports text that is not JSON, but crashes on JSON that is no object.
                text = getattr(getattr(call, "function", None), "arguments", None)
                if isinstance(text, str) and json_object(text or "{}") is None:
                    call.function.arguments = f"not an object: {text}"
        result = super()._create_chat_result(response, generation_info)
        raw = response if isinstance(response, dict) else response.model_dump(warnings=False)
        for generation, choice in zip(result.generations, raw["choices"], strict=True):
            keep_extras(choice["message"], generation.message)
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        choices = chunk.get("choices") or chunk.get("chunk", {}).get("choices") or [{}]
        if delta := choices[0].get("delta"):
            choices[0]["delta"] = delta | {"tool_calls": None}  # StreamedReply joins these
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if converted and delta:
            converted.message.additional_kwargs[DELTA] = delta
        return converted

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        reply = StreamedReply()
        yield from map(reply.read, super()._stream(*args, **kwargs))
        yield from reply.ending()

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        reply = StreamedReply()
        async for chunk in super()._astream(*args, **kwargs):
            yield reply.read(chunk)
        for chunk in reply.ending():
            yield chunk


def _after_thinking(reply: BaseMessage) -> str:
    return re.sub(r'(?s)\A(?!\s*\{\s*").*?</think>', "", reply.text)


def _present(parsed: Any) -> Any:
    if parsed is None:
        raise OutputParserException("The model did not fill in the schema.")
    return parsed


def _ignore_keep_alives(response: httpx2.Response) -> None:
    """Blank lines and comments reset the read timeout, so a stalled reply would never end."""
    if seconds := response.request.extensions.get("timeout", {}).get("read"):
        response.stream = _Watched(response.stream, seconds)


class _Watched(httpx2.SyncByteStream):
    def __init__(self, stream: Any, seconds: float) -> None:
        self.stream, self.seconds = stream, seconds

    def __iter__(self) -> Iterator[bytes]:
        heard = time.monotonic()
        for data in self.stream:
            alive = re.search(rb"(?m)^[ \t]*[^:\s]", data)
            if not alive and time.monotonic() - heard > self.seconds:
                raise httpx2.ReadTimeout("The server sent nothing but keep-alives.")
            yield data
            heard = time.monotonic() if alive else heard

    def close(self) -> None:
        self.stream.close()
