"""Groq."""

from typing import Any, Literal

import langchain_groq

from agentsteps.models.hosted.client import Client


class ChatGroq(Client, langchain_groq.ChatGroq):
    max_retries: int = 0
    # Groq fails a reply whose tool call it cannot read, perhaps halfway through a stream.
    # So with tools the reply is fetched whole, and can be asked for again.
    disable_streaming: bool | Literal["tool_calling"] = "tool_calling"
    require_finish_signal: bool | None = True

    @property
    def _default_params(self) -> dict[str, Any]:
        params = super()._default_params
        if "temperature" not in self.model_fields_set:
            del params["temperature"]  # ChatGroq would send 0.7
        return params
