"""Anthropic."""

from typing import Any

import langchain_anthropic
from langchain_core.runnables import Runnable

from agentsteps.models.hosted.client import Client


class ChatAnthropic(Client, langchain_anthropic.ChatAnthropic):
    max_retries: int = 0

    def with_structured_output(self, schema: Any, **options: Any) -> Runnable:
        # The default method forces a tool call, which the newer models do not allow.
        if (self.profile or {}).get("tool_choice") is False:
            options.setdefault("method", "json_schema")
        return super().with_structured_output(schema, **options)
