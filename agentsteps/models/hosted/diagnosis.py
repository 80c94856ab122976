"""What went wrong with a request to a model, and which setting to change."""

import math
import re
from traceback import walk_tb

from langchain_core import exceptions
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from agentsteps.base.errors import no_tool_calling
from agentsteps.base.settings import Settings, host_of, load_settings
from agentsteps.models.hosted import MODEL_NAME_KEY, key_variable
from agentsteps.models.hosted.failure import (
    DAILY_LIMIT,
    MALFORMED_CALL,
    NO_CREDIT,
    TOO_LARGE,
    Failure,
)

_OVERFLOW = r"context.(length|window|size)|(prompt|input) is too long|reduce the length"
_NO_TOOLS = (
    r"(not|n't) support (tool|function)|tool.{0,20}(not supported|requires)"
    r"|no endpoints.{0,30}tool|(unrecogni[sz]ed|unknown).{0,40}\btools\b"
)
_BAD_KEY = r"credentials|(api.key|security token).{0,30}(not valid|invalid)"
_CUT_SHORT = r"incomplete|peer closed|connection broken|readerror|protocolerror"


def diagnose(error: BaseException) -> str | None:
    """The explanation, or None if the error did not come from talking to a model."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    modules = [frame.f_globals.get("__name__", "") for frame in frames]
    in_client = any(re.match(r"langchain_(?!core|text_splitters)", module) for module in modules)
    no_reply = isinstance(error, ValueError) and str(error).startswith("No generation")
    wrong_call = isinstance(error, TypeError) and "argument" in str(error)
    if wrong_call or not (in_client or no_reply or isinstance(error, exceptions.ModelError)):
        return None

    failure, settings = Failure(error), load_settings()
    owners = (frame.f_locals.get("self") for frame in reversed(frames))
    client = next((each for each in owners if isinstance(each, BaseChatModel | Embeddings)), None)
    if client is None:
        return f"{type(error).__name__}: {failure.message}"
    package = type(client).__module__.partition(".")[0]
    if model := (getattr(client, "metadata", None) or {}).get(MODEL_NAME_KEY):
        chosen = {settings.strong_model: "LLM_STRONG_MODEL", settings.model: "LLM_MODEL"}
        setting = chosen.get(model, "the name given to chat_model()")
    elif isinstance(client, Embeddings):
        model, setting = settings.embedding_model, "EMBEDDING_MODEL"
        provider = model.partition(":")[0].replace("bedrock", "aws")
        model = model if package in ("agentsteps", f"langchain_{provider}") else None
    else:
        model, setting = settings.model if package == "agentsteps" else None, "LLM_MODEL"
    if model is None:
        return (
            f"Your own {type(client).__name__}(...) failed. Check the key, address and model name "
            f"that your code gives it.\nThe error was: {failure.message}"
        )
    return f"{_advice(failure, setting, model, settings)}\nThe error was: {failure.message}"


def _advice(failure: Failure, setting: str, model: str, settings: Settings) -> str:
    provider, _, name = model.partition(":")
    on_gateway = provider == "openai" and settings.base_url
    server = host_of(settings.base_url or "") if on_gateway else provider
    address = "LLM_BASE_URL" if on_gateway else "your network"
    key = key_variable(provider, settings) or "your credentials"
    is_a, mentions = failure.is_a, failure.mentions
    context = f"LLM_CONTEXT_TOKENS (now {settings.context_tokens})"

    if failure.status == 413 or mentions(TOO_LARGE):
        return f"The request is larger than your plan at {server} allows. Lower {context} to fit."
    if failure.status == 402 or mentions(NO_CREDIT):
        return f"Your account at {server} has no quota left. Add credit, or set {setting}=local."
    if is_a(exceptions.ModelRateLimitError):
        if (minutes := math.ceil((failure.retry_after() or 0) / 60)) > 1:
            wait = f"{minutes} minutes" if minutes < 120 else f"{math.ceil(minutes / 60)} hours"
            return f"{server} asks you to wait {wait}. Try again then, or change {setting}."
        # Gemini's "retry in" names a few seconds even when the day's quota is gone.
        if mentions(DAILY_LIMIT) and not mentions("try again in"):
            return f"Today's quota for {name} is used up. Try tomorrow, or change {setting}."
        return f"{server} is rate limiting you. Try again later, or change {setting}."
    if is_a(exceptions.ContextOverflowError) or mentions(_OVERFLOW):
        return (
            "The messages are longer than the model can read. Shorten the question or start a new "
            f"chat, and set {context} to the model's size."
        )
    if is_a(exceptions.ModelAuthenticationError) or mentions(_BAD_KEY):
        return f"{server} did not accept the key. Check {key} in .env, and its access to {name}."
    if is_a(exceptions.ModelPermissionDeniedError):
        return (
            f"Access to {server} was refused. If the error below gives no reason, check your "
            f"region, a proxy, or the permissions of {key}."
        )
    if mentions(r"more system memory|out of memory"):
        return f"{name} does not fit in memory. Lower {context}, or choose a smaller model."
    if mentions("--enable-auto-tool-choice"):
        return f"Tool calling is off at {server}. Start that server with the options named below."
    if mentions(MALFORMED_CALL):
        return f"{name} kept writing malformed tool calls. Reword the question or change {setting}."
    if failure.status and mentions(_NO_TOOLS):
        return no_tool_calling(f"{server} refuses tools for {name}")
    if is_a(exceptions.ModelNotFoundError) and provider == "ollama":
        return f"Ollama does not have {name}. Run: ollama pull {name}"
    if mentions(r"model.(not.found|decommissioned)|model identifier is invalid"):
        return f"{server} has no model {name}: it is misspelt or retired. Check {setting}."
    if is_a(exceptions.ModelNotFoundError):
        also = ", and LLM_BASE_URL (most end in /v1)" if on_gateway else ""
        return f"{server} does not offer {name}. Read the error below, and check {setting}{also}."
    if is_a(exceptions.ModelTimeoutError):
        return (
            f"{server} did not answer within {settings.timeout} seconds. "
            f"Check {address}, or raise LLM_TIMEOUT."
        )
    if is_a(exceptions.IncompleteStreamError) or (not failure.status and mentions(_CUT_SHORT)):
        return f"The reply from {server} was cut short. Try again; if it repeats, check {address}."
    if is_a(exceptions.ModelConnectionError):
        if provider == "ollama":
            return "Ollama is not running (or OLLAMA_HOST is wrong). Start it with: ollama serve"
        return f"Cannot reach {server}. Check {address}, or set {setting}=local."
    if is_a(exceptions.ModelAPIError):
        return f"{server} had a server error. Try again soon, or change {setting}."
    also = " and LLM_BASE_URL" if on_gateway else ""
    return f"The request to {server} failed. Read the error below, and check {setting}{also}."
