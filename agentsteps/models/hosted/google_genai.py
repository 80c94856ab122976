"""Google's Gemini API."""

from typing import Any

from langchain_google_genai import chat_models

from agentsteps.models.hosted.client import Client


class ChatGoogleGenerativeAI(Client, chat_models.ChatGoogleGenerativeAI):
    max_retries: int = 1  # this client counts the first attempt too
    temperature: float | None = None  # it would send 0.7

    def takes_temperature(self) -> bool:
        fixed = chat_models._uses_fixed_sampling_and_disallows_prefill(self.model)
        return super().takes_temperature() and not fixed

    def _prepare_request(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        request = super()._prepare_request(*args, **kwargs)
        # Gemini refuses a tool call that it has not signed, unless the call is marked as such.
        # The client adds that mark only if the model's name holds a version number.
        for content in request["contents"] if self.model.endswith("-latest") else []:
            call = next((part for part in content.parts or [] if part.function_call), None)
            if call and not call.thought_signature:
                call.thought_signature = chat_models.SKIP_THOUGHT_SIGNATURE_VALIDATOR
        return request
