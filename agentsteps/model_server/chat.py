"""One chat completion: OpenAI's request to a LangChain model call, and the reply back."""

import json
import time
from collections.abc import AsyncIterator
from typing import Any, Literal
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, convert_to_messages
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field, field_validator

from agentsteps.guards import was_cut_off


class Function(BaseModel):
    name: str
    description: str | None = None
    parameters: dict[str, Any] = {}


class Tool(BaseModel):
    type: Literal["function"] = "function"
    function: Function


class JsonSchema(BaseModel):
    name: str = "answer"
    description: str | None = None
    schema_: dict[str, Any] = Field(default={"type": "object"}, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema = JsonSchema()


class ChatRequest(BaseModel):
    """The fields that are used. Others, the model's name among them, are ignored."""

    messages: list[dict[str, Any]] = Field(min_length=1)
    tools: list[Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | Tool | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    stop: str | list[str] | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, gt=0)
    max_completion_tokens: int | None = Field(default=None, gt=0)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    # Ignoring these would give a wrong result, so any other value is refused.
    n: Literal[1] | None = None
    functions: Any = None

    @field_validator("functions")
    @classmethod
    def _reject_deprecated(cls, functions: Any) -> None:
        if functions:
            raise ValueError("this field is deprecated. Use `tools`")


class Completion:
    """A `response_format` reaches the model as one more tool, whose arguments are the answer."""

    def __init__(self, model: BaseChatModel, name: str, request: ChatRequest) -> None:
        self.model, self.request = model, request
        self.head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": name}
        self.reply = AIMessageChunk(content="")
        wanted = request.response_format
        self.format = wanted.json_schema if wanted and wanted.type != "text" else None

    async def whole(self) -> dict:
        async for _ in self._texts():
            pass
        message, finish = self._message()
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**self.head, "object": "chat.completion", "choices": [choice], **self._usage()}

    async def chunks(self) -> AsyncIterator[dict]:
        head = {**self.head, "object": "chat.completion.chunk"}
        role = {"role": "assistant"}

        def chunk(delta: dict, finish: str | None = None) -> dict:
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        async for text in self._texts():
            if not self.format:
                yield chunk({**role, "content": text})
                role = {}  # clients join the strings of all deltas, so it is sent once
        message, finish = self._message()
        calls = [{"index": n, **call} for n, call in enumerate(message.get("tool_calls", []))]
        rest = {"content": message["content"] if self.format else None, "tool_calls": calls}
        yield chunk(role | {key: value for key, value in rest.items() if value})
        yield chunk({}, finish)
        if (self.request.stream_options or {}).get("include_usage"):
            yield {**head, "choices": [], **self._usage()}

    async def _texts(self) -> AsyncIterator[str]:
        request = self.request
        try:
            messages = convert_to_messages(request.messages)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"A message is not in OpenAI's format ({error!r}).") from error
        options = {
            "temperature": request.temperature,
            "max_tokens": request.max_completion_tokens or request.max_tokens,
        }
        stop = [request.stop] if isinstance(request.stop, str) else request.stop
        given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
        async for piece in self._with_tools().astream(messages, stop=stop, **given):
            self.reply += piece
            if piece.text:
                yield piece.text

    def _with_tools(self) -> Runnable:
        choice, parallel = self.request.tool_choice or "auto", self.request.parallel_tool_calls
        tools = [] if choice == "none" else list(self.request.tools or [])
        if self.format and choice in ("auto", "none"):
            schema = self.format.schema_
            if "properties" not in schema:  # a tool's arguments must have names
                schema = {"type": "object", "properties": {"json": schema}, "required": ["json"]}
            about = self.format.description or schema.get("description") or "Give the final answer."
            answer = Function(name=self.format.name, description=about, parameters=schema)
            choice, parallel = "required", parallel if tools else False
            tools.append(Tool(function=answer))
        if not tools:
            return self.model
        return self.model.bind_tools(
            [tool.model_dump(exclude_none=True) for tool in tools],
            tool_choice=choice.function.name if isinstance(choice, Tool) else choice,
            parallel_tool_calls=parallel,
        )

    def _message(self) -> tuple[dict, str]:
        """The reply as OpenAI's message, and its finish reason."""
        content, calls = str(self.reply.text), []
        for call in self.reply.tool_calls:
            if self.format and call["name"] == self.format.name:
                value = (
                    call["args"] if "properties" in self.format.schema_ else call["args"]["json"]
                )
                content = json.dumps(value, ensure_ascii=False)
            else:
                arguments = json.dumps(call["args"], ensure_ascii=False)
                function = {"name": call["name"], "arguments": arguments}
                calls.append({"id": call["id"], "type": "function", "function": function})
        if calls:
            said = None if self.format else content or None  # a client would parse it as JSON
            message = {"role": "assistant", "content": said, "tool_calls": calls}
            return message, "tool_calls"
        finish = "length" if was_cut_off(self.reply) else "stop"
        return {"role": "assistant", "content": content}, finish

    def _usage(self) -> dict:
        counts: Any = self.reply.usage_metadata
        names = {"input": "prompt", "output": "completion", "total": "total"}
        return {"usage": {f"{new}_tokens": counts[f"{old}_tokens"] for old, new in names.items()}}
