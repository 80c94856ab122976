"""OpenAI, and the gateways and servers that are compatible with its chat completions API."""

import json
import re
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import httpx2
import langchain_openai
import openai
from langchain_core.exceptions import ModelInvalidRequestError, OutputParserException
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_openai.chat_models.base import _convert_to_openai_response_format
from pydantic import BaseModel, model_validator

from agentsteps.guards import BROKEN_CALL, was_cut_off
from agentsteps.models.hosted.client import Client, json_object
from agentsteps.models.hosted.completions import (
    DELTA,
    StreamedCompletion,
    keep_extras,
    send_back_extras,
)


class ChatOpenAI(Client, langchain_openai.ChatOpenAI):
    max_retries: int | None = 0
    stream_usage: bool | None = True
    require_finish_signal: bool | None = True
    reader = StreamedCompletion

    @model_validator(mode="after")
    def _set_up(self) -> Self:
        # From GPT-5.6 on, tools work only through the Responses API.
        if self.use_responses_api is None and re.match(r"gpt-(5\.[6-9]|[6-9])", self.model_name):
            self.use_responses_api = True
        # A server may send content as a list, or arguments as an object. The SDK only warns.
        warnings.filterwarnings("ignore", "(?s)Pydantic serializer.*'(content|delta|arguments)'")
        for client, hook in ((self.root_client, _inspect), (self.root_async_client, _ainspect)):
            if client and hook not in (hooks := client._client.event_hooks["response"]):
                hooks.append(hook)  # once, since models share their HTTP client
        return self

    def with_structured_output(self, schema: Any = None, **options: Any) -> Runnable:
        """On a gateway, ask for a JSON schema. Failing that, ask for a tool call."""
        if self.use_responses_api is not False or not schema or options.keys() - {"include_raw"}:
            return super().with_structured_output(schema, **options)
        parser, wanted = JsonOutputParser(), schema
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            # Given the class, the SDK would parse the reply itself, and fail on a <think> block.
            strict = openai.pydantic_function_tool(schema)["function"]["parameters"]
            wanted = {"name": schema.__name__, "schema": strict, "strict": True}
            parser = PydanticOutputParser(pydantic_object=schema)

        def read(reply: AIMessage, last_try: bool = False) -> Any:
            result: dict[str, Any] = {"raw": reply, "parsed": None, "parsing_error": None}
            try:
                result["parsed"] = parser.parse(_json_in(reply))
            except OutputParserException as error:
                if not (last_try and options.get("include_raw")):
                    raise
                result["parsing_error"] = error
            return result if options.get("include_raw") else result["parsed"]

        as_json = self.bind(response_format=_convert_to_openai_response_format(wanted)) | read
        as_call = self.bind_tools([schema], tool_choice="required") | partial(read, last_try=True)
        refused = (ModelInvalidRequestError, openai.UnprocessableEntityError, OutputParserException)
        return as_json.with_fallbacks([as_call], exceptions_to_handle=refused)

    def _get_request_payload(self, input_: Any, **options: Any) -> dict:
        payload = super()._get_request_payload(input_, **options)
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload.get("messages", []), strict=False):
            send_back_extras(message, sent)
        return payload

    def _create_chat_result(self, response: Any, generation_info: dict | None = None) -> ChatResult:
        for choice in getattr(response, "choices", None) or []:
            for call in choice.message.tool_calls or []:
                # ChatOpenAI reports invalid JSON, but crashes on JSON that is not an object.
                text = getattr(getattr(call, "function", None), "arguments", None)
                if isinstance(text, dict | list):
                    text = call.function.arguments = json.dumps(text)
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
            choices[0]["delta"] = delta | {"tool_calls": None}  # the reader joins these
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if converted and delta:
            converted.message.additional_kwargs[DELTA] = delta
        return converted


def _json_in(reply: AIMessage) -> str:
    if calls := [call for call in reply.tool_calls if call["name"] != BROKEN_CALL]:
        return json.dumps(calls[0]["args"])
    if was_cut_off(reply):  # the parser would complete the JSON, and could read 25 as 2
        raise OutputParserException("The reply was cut off by the length limit.")
    return re.sub(r'(?s)\A(?!\s*\{\s*").*?</think>', "", reply.text)


def _inspect(response: httpx2.Response) -> None:
    # Blank lines and comments reset the read timeout, so a stalled reply would never end.
    if seconds := response.request.extensions.get("timeout", {}).get("read"):
        response.stream = _KeepAliveTimeout(response.stream, seconds)
    if "json" in response.headers.get("content-type", ""):
        _correct_status(response, response.read())


async def _ainspect(response: httpx2.Response) -> None:
    if "json" in response.headers.get("content-type", ""):
        _correct_status(response, await response.aread())


def _correct_status(response: httpx2.Response, body: bytes) -> None:
    """A gateway may send an error with status 200, which a stream would read as no reply."""
    error = (json_object(body.decode(errors="replace")) or {}).get("error")
    if error and response.is_success:
        code = error.get("code", 400) if isinstance(error, dict) else 400
        response.status_code = code if code in range(400, 600) else 400


class _KeepAliveTimeout(httpx2.SyncByteStream):
    def __init__(self, stream: Any, seconds: float) -> None:
        self.stream, self.seconds = stream, seconds

    def __iter__(self) -> Iterator[bytes]:
        last_data = time.monotonic()
        for data in self.stream:
            has_data = re.search(rb"(?m)^[ \t]*[^:\s]", data)
            if not has_data and time.monotonic() - last_data > self.seconds:
                raise httpx2.ReadTimeout("The server sent nothing but keep-alives.")
            yield data
            last_data = time.monotonic() if has_data else last_data

    def close(self) -> None:
        self.stream.close()
