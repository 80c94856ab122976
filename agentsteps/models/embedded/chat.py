"""The embedded model behind LangChain's ordinary chat model interface."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput, ModelProfile
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from agentsteps.models.embedded.calls import Tool
from agentsteps.models.embedded.engine import Request
from agentsteps.models.embedded.turn import take_turn
from agentsteps.models.embedded.weights import NAME

ANY_TOOL = (True, "any", "required")


class LocalChatModel(BaseChatModel):
    """A small model on this computer. It loads on first use, and all instances share it."""

    model_name: str = NAME
    context_tokens: int = Field(default=4096, gt=0)
    temperature: float | None = Field(default=None, ge=0)  # None: always the likeliest token
    max_tokens: int | None = Field(default=None, gt=0)  # None: 1024

    def _resolve_model_profile(self) -> ModelProfile:
        return {"max_input_tokens": self.context_tokens, "tool_calling": True, "tool_choice": True}

    @property
    def _llm_type(self) -> str:
        return "agentsteps-local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return self.model_dump(include={"model_name", "temperature", "max_tokens"})

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable | BaseTool],
        *,
        tool_choice: str | bool | dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        schemas = [convert_to_openai_tool(tool) for tool in tools]
        _offer(schemas, tool_choice)  # a wrong choice fails here, where it was made
        if "ls_structured_output_format" in kwargs:  # with_structured_output wants one result
            kwargs["parallel_tool_calls"] = False
        return self.bind(tools=schemas, tool_choice=tool_choice, **kwargs)

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Generator[ChatGenerationChunk]:
        settings = Request(
            prompt="",
            context_tokens=self.context_tokens,
            max_tokens=kwargs.get("max_tokens") or self.max_tokens or 1024,
            temperature=kwargs.get("temperature", self.temperature) or 0.0,
            stop=tuple([stop] if isinstance(stop, str) else stop or ()),
        )
        tools, must_call = _offer(kwargs.get("tools") or [], kwargs.get("tool_choice"))
        named = must_call and kwargs["tool_choice"] not in ANY_TOOL  # which means exactly one call
        parallel = kwargs.get("parallel_tool_calls") is not False and not named
        with closing(take_turn(messages, settings, tools, must_call, parallel)) as chunks:
            for chunk in chunks:
                yield ChatGenerationChunk(message=chunk)

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        chunks = self._stream(messages, stop, **kwargs)
        running = threading.Lock()  # a generator cannot be closed in mid-step

        def step() -> ChatGenerationChunk | None:
            with running:
                return next(chunks, None)

        def close() -> None:
            with running:
                chunks.close()

        try:
            while (chunk := await asyncio.to_thread(step)) is not None:
                yield chunk
        finally:
            threading.Thread(target=close, daemon=True).start()

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with closing(self._stream(messages, stop, **kwargs)) as chunks:
            return generate_from_stream(chunks)

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return await agenerate_from_stream(self._astream(messages, stop, **kwargs))


def _offer(
    schemas: Sequence[dict[str, Any]], choice: str | bool | dict[str, Any] | None
) -> tuple[list[Tool], bool]:
    """The tools that `tool_choice` leaves to the model, and whether it must call one."""
    tools = [Tool.from_openai(schema) for schema in schemas]
    if isinstance(choice, dict):
        choice = choice.get("function", choice).get("name", "")
    if choice in (None, False, "auto"):
        return tools, False
    if choice == "none":
        return [], False
    if choice in ANY_TOOL:
        return tools, True
    if chosen := [tool for tool in tools if tool.name == choice]:
        return chosen, True
    raise ValueError(f"tool_choice is {choice!r}, but the tools are {[t.name for t in tools]}.")
