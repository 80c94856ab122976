"""What went wrong with a request to a model, and which setting to change."""

import re
from traceback import walk_tb

from langchain_core import exceptions
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from agentsteps.base.errors import no_tool_calling
from agentsteps.base.settings import Settings, host_of, load_settings
from agentsteps.models.hosted import CHOSEN_AS, key_variable
from agentsteps.models.hosted.failure import DAILY_LIMIT, NO_CREDIT, TOO_LARGE, Failure

_OVERFLOW = r"context.(length|window|size)|(prompt|input) is too long|reduce the length"
_NO_TOOLS = (
    r"(not|n't) support (tool|function)|tool.{0,20}(not supported|requires)"
    r"|no endpoints.{0,30}tool|(unrecogni[sz]ed|unknown).{0,40}\btools\b"
)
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
        return f"{type(error).__name__}: {failure.said}"
    package = type(client).__module__.partition(".")[0]
    if model := (getattr(client, "metadata", None) or {}).get(CHOSEN_AS):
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
            f"that your code gives it.\nThe error was: {failure.said}"
        )
    return f"{_advice(failure, setting, model, settings)}\nThe error was: {failure.said}"


def _advice(failure: Failure, setting: str, model: str, settings: Settings) -> str:
    provider, _, name = model.partition(":")
    on_gateway = provider == "openai" and settings.base_url
    server = host_of(settings.base_url or "") if on_gateway else provider
    address = "LLM_BASE_URL" if on_gateway else "your network"
    is_a, mentions = failure.is_a, failure.mentions
    context = f"LLM_CONTEXT_TOKENS (now {settings.context_tokens})"

    if failure.status == 413 or mentions(TOO_LARGE):
        return f"The request is larger than your plan at {server} allows. Lower {context} to fit."
    if failure.status == 402 or mentions(NO_CREDIT):
        return f"Your account at {server} has no quota left. Add credit, or set {setting}=local."
    if is_a(exceptions.ModelRateLimitError):
        if mentions(DAILY_LIMIT):
            return f"Today's quota for {name} is used up. Go on tomorrow, or change {setting}."
        return f"{server} is still rate limiting you. Try again later, or change {setting}."
    if is_a(exceptions.ContextOverflowError) or mentions(_OVERFLOW):
        return (
            "The messages are longer than the model can read. Shorten the question or start a new "
            f"chat, and set {context} to the model's size."
        )
    if (
        is_a(exceptions.ModelAuthenticationError)
        or is_a(exceptions.ModelPermissionDeniedError)
        or mentions(r"credentials|api.key.(not valid|invalid)")
    ):
        key = key_variable(provider, settings) or "your credentials"
        return f"{server} did not accept the key. Check {key} in .env, and its access to {name}."
    if mentions("tool_use_failed"):
        return f"{name} kept writing malformed tool calls. Reword the question or change {setting}."
    if failure.status and mentions(_NO_TOOLS):
        return no_tool_calling(f"{server} refuses tools for {name}")
    if is_a(exceptions.ModelNotFoundError) and provider == "ollama":
        return f"Ollama does not have {name}. Run: ollama pull {name}"
    if mentions(r"model.(not.found|decommissioned)|model identifier is invalid"):
        return f"{server} has no model {name}: it is misspelt or retired. Check {setting}."
    if is_a(exceptions.ModelNotFoundError):
        also = ", and LLM_BASE_URL (most end in /v1)" if on_gateway else ""
        return f"{server} does not offer {name}. Unless it says why below, check {setting}{also}."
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
        return f"{server} failed on its side. Try again soon, or change {setting}."
    also = " and LLM_BASE_URL" if on_gateway else ""
    return f"The request to {server} failed. Unless it says why below, check {setting}{also}."
