"""What went wrong with a request to a model, and which setting to change."""

import re
from traceback import walk_tb

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError, ModelError

from agentsteps.base.errors import no_tool_calling, redact
from agentsteps.base.settings import Settings, host_of, load_settings
from agentsteps.models.hosted import key_variable

_OVERFLOW = r"context.(length|window|size)|(prompt|input) is too long|reduce the length"
_NO_TOOLS = r"(support|enable|allow|unrecogni[sz]ed|unknown).{0,40}tool|tool.{0,60}(support|requir)"
_CUT_SHORT = r"incomplete|peer closed|connection broken|readerror|protocolerror"


def diagnose(error: BaseException) -> str | None:
    """The explanation, or None if the error did not come from talking to a model."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    clients = [m for m in modules if re.match(r"langchain_(?!core|text_splitters)", m)]
    no_reply = isinstance(error, ValueError) and str(error).startswith("No generation")
    wrong_call = isinstance(error, TypeError) and "argument" in str(error)
    if wrong_call or not (clients or no_reply or isinstance(error, ModelError)):
        return None
    settings = load_settings()
    if any("embeddings" in module for module in clients):
        return _advice(error, "EMBEDDING_MODEL", settings.embedding_model, settings)
    return _advice(error, "LLM_MODEL", settings.model, settings)


def _advice(error: BaseException, setting: str, model: str, settings: Settings) -> str:
    provider, _, name = model.partition(":")
    on_gateway = provider == "openai" and settings.base_url
    server = host_of(settings.base_url or "") if on_gateway else provider
    address = "LLM_BASE_URL" if on_gateway else "your network"
    status = _status(error)
    clues = " ".join(f"{type(e)} {e} {getattr(e, 'body', '')}" for e in _causes(error))
    said = redact(" ".join(str(error).split()))[:300]

    def mentions(pattern: str) -> bool:
        return re.search(pattern, clues, re.IGNORECASE) is not None

    if isinstance(error, ContextOverflowError) or mentions(_OVERFLOW):
        return (
            "The messages are longer than the model can read. Shorten the question or start a new "
            f"chat, and set LLM_CONTEXT_TOKENS (now {settings.context_tokens}) to the model's size."
        )
    if status == 402 or mentions(r"insufficient.quota|credit balance|exceeded your current quota"):
        return f"Your account at {server} has no quota left. Add credit, or set {setting}=local."
    if status in (401, 403) or mentions(r"credentials|api.key.(not valid|invalid)"):
        key = key_variable(provider, settings) or "your credentials"
        return f"{server} did not accept the key. Check {key} in .env, and its access to {name}."
    if status == 429:
        return f"{server} is rate limiting you (429). Wait a minute, or change {setting}."
    if mentions("tool_use_failed"):
        return f"{name} kept writing malformed tool calls. Reword the question or change {setting}."
    if status in (400, 404, 422, 500, 501) and mentions(_NO_TOOLS):
        return no_tool_calling(f"{server} refuses tools for {name}")
    if status == 404 and provider == "ollama":
        return f"Ollama does not have {name}. Run: ollama pull {name}"
    if status == 404 or mentions(r"model.(not.found|decommissioned)|model identifier is invalid"):
        also = ", and that LLM_BASE_URL is right (most end in /v1)" if on_gateway else ""
        return f"{server} has no model {name}: it is misspelt or retired. Check {setting}{also}."
    if status and status >= 500:
        return f"{server} failed on its side: {said} - Try again soon, or change {setting}."
    if not status and mentions(r"timeout|timed out"):
        return (
            f"{server} did not answer within {settings.timeout} seconds. "
            f"Check {address}, or raise LLM_TIMEOUT."
        )
    if isinstance(error, IncompleteStreamError) or (not status and mentions(_CUT_SHORT)):
        return f"The reply from {server} was cut short. Try again; if it repeats, check {address}."
    if not status and mentions("connect"):
        if provider == "ollama":
            return "Ollama is not running (or OLLAMA_HOST is wrong). Start it with: ollama serve"
        return f"Cannot reach {server}. Check {address}, or set {setting}=local."
    also = " and LLM_BASE_URL" if on_gateway else ""
    return f"The request to {server} failed: {said} - Check {setting}{also}."


def _status(error: BaseException) -> int | None:
    """The HTTP status, which each client keeps in a place of its own."""
    for cause in _causes(error):
        if isinstance(response := getattr(cause, "response", None), dict):
            return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        for status in (getattr(cause, "status_code", None), getattr(cause, "code", None)):
            if isinstance(status, int) and status >= 400:
                return status
    return None


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error else []
