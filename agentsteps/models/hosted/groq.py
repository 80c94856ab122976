"""Groq, with another try when its model writes a tool call that Groq cannot read."""

from typing import Any, Literal

from langchain_core.outputs import ChatResult
from langchain_groq import ChatGroq
from tenacity import retry, retry_if_exception, stop_after_attempt

from agentsteps.models.hosted import RETRIES

_retry_failed_tool_call = retry(
    retry=retry_if_exception(lambda error: "tool_use_failed" in str(getattr(error, "body", ""))),
    stop=stop_after_attempt(1 + RETRIES),
    reraise=True,
)


class RetryingChatGroq(ChatGroq):
    # A reply that fails halfway through a stream cannot be taken back, so with tools
    # it is fetched whole.
    disable_streaming: bool | Literal["tool_calling"] = "tool_calling"
    require_finish_signal: bool | None = True

    @property
    def _default_params(self) -> dict[str, Any]:
        params = super()._default_params
        if "temperature" not in self.model_fields_set:
            del params["temperature"]  # ChatGroq would send 0.7
        return params

    @_retry_failed_tool_call
    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return super()._generate(*args, **kwargs)

    @_retry_failed_tool_call
    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return await super()._agenerate(*args, **kwargs)
