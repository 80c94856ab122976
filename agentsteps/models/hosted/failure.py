"""The status, headers and message of a failed request, from any provider's exception."""

import re
from typing import Any

from langchain_core import exceptions

from agentsteps.base.errors import redact

# Groq's, Ollama's and Bedrock's clients do not raise these types. Their status says the same.
_KINDS: dict[int, type[exceptions.ModelError]] = {
    401: exceptions.ModelAuthenticationError,
    403: exceptions.ModelPermissionDeniedError,
    404: exceptions.ModelNotFoundError,
    408: exceptions.ModelTimeoutError,
    429: exceptions.ModelRateLimitError,
}
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}

# Three errors that have status 429, like a rate limit, but that a short wait does not fix.
NO_CREDIT = r"insufficient.quota|credit balance"
DAILY_LIMIT = r"per.?day"
TOO_LARGE = r"request too large"
# Groq and Gemini drop a tool call that they cannot read. Another try may give a valid one.
MALFORMED_CALL = r"tool_use_failed|MALFORMED_FUNCTION_CALL"


class Failure:
    def __init__(self, error: BaseException) -> None:
        self.causes = [error]
        while cause := self.causes[-1].__cause__:
            self.causes.append(cause)
        self.status = 0
        self.headers: Any = {}
        body: Any = None
        for cause in reversed(self.causes):
            response = getattr(cause, "response", None)
            status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
            if isinstance(response, dict):  # Bedrock
                status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
            if isinstance(status, int) and status >= 400:
                self.status = status
            self.headers = getattr(response, "headers", self.headers)
            body = getattr(cause, "body", None) or getattr(cause, "details", body)
        self._searchable_text = " ".join(
            [*(f"{type(cause)} {cause}" for cause in self.causes), str(body)]
        )
        self.message = redact(" ".join((_message_in(body) or str(error)).split()))[:600]

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self._searchable_text, re.IGNORECASE) is not None

    def is_a(self, kind: type[exceptions.ModelError]) -> bool:
        if isinstance(self.causes[0], kind):
            return True
        if self.status:
            return kind is (
                exceptions.ModelAPIError if self.status >= 500 else _KINDS.get(self.status)
            )
        word = {exceptions.ModelTimeoutError: "Timeout", exceptions.ModelConnectionError: "Connect"}
        return kind in word and any(word[kind] in type(cause).__name__ for cause in self.causes)

    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait: in a header, or in words such as 1m4.5s."""
        for header, unit in (("retry-after-ms", "ms"), ("retry-after", "s")):
            if re.fullmatch(r"\d+(\.\d+)?", value := self.headers.get(header, "")):
                return float(value) * _SECONDS[unit]
        amount = r"(\d+(?:\.\d+)?)(ms|[hms])"
        if asked := re.search(
            rf"(?:retry in|again in|retryDelay)\W+((?:{amount})+)", self._searchable_text
        ):
            return sum(float(n) * _SECONDS[unit] for n, unit in re.findall(amount, asked[1]))
        return None


def _message_in(body: Any) -> str:
    """The sentence in an error's JSON. OpenRouter puts the upstream server's under `metadata`."""
    if isinstance(body, dict):
        fields = ("error", "message", "metadata", "raw")
        return " ".join(filter(None, (_message_in(body.get(field)) for field in fields)))
    return body if isinstance(body, str) else ""
