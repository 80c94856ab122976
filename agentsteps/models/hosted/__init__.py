"""Hosted models, through LangChain's own clients, with a timeout and bounded retries."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.settings import Settings
from agentsteps.base.shell import install_command
from agentsteps.base.terminal import announce
from agentsteps.models.hosted.retries import RETRIES

MODEL_NAME_KEY = "agentsteps_model"  # in a model's metadata, so errors name the right setting
# Each provider has a module here, with a subclass of LangChain's class of this name.
_CLIENTS = {
    "openai": "ChatOpenAI",
    "anthropic": "ChatAnthropic",
    "google_genai": "ChatGoogleGenerativeAI",
    "groq": "ChatGroq",
    "ollama": "ChatOllama",
    "bedrock_converse": "ChatBedrockConverse",
}
KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "groq": "GROQ_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "google_genai": "GOOGLE_API_KEY",
}
_PLACEHOLDER = re.compile(
    r"\.\.\.|[<>]|\*\*\*|x{8}|(^|[-_ ])(your\w*|xxx+|change.?me|replace.?me|paste|here)($|[-_ ])",
    re.IGNORECASE,
)


def hosted_chat_model(name: str, settings: Settings, options: dict[str, Any]) -> BaseChatModel:
    provider, _, model = name.partition(":")
    defaults: dict[str, Any] = {"timeout": settings.timeout}
    if provider == "ollama":
        # Without num_ctx, Ollama drops the start of a long prompt and says nothing.
        defaults = {"client_kwargs": {"timeout": settings.timeout}}
        defaults["num_ctx"] = settings.context_tokens
        if "max_tokens" in options:
            defaults["num_predict"] = options.pop("max_tokens")
    elif provider == "openai" and settings.base_url:
        defaults["use_responses_api"] = False  # most compatible servers lack that API
        defaults["stream_chunk_timeout"] = settings.timeout
    options = defaults | _credentials(provider, settings) | options
    options["metadata"] = {MODEL_NAME_KEY: name, **(options.get("metadata") or {})}

    with _explained_setup("LLM_MODEL", provider):
        if provider not in _CLIENTS:
            from langchain.chat_models import init_chat_model

            options.setdefault("max_retries", RETRIES)
            return init_chat_model(model, model_provider=provider, **options)
        if (retries := options.pop("max_retries", None)) is not None:
            options["retries"] = retries
        client = getattr(import_module(f"{__name__}.{provider}"), _CLIENTS[provider])
        chat = client(model=model, **options)
    if options.get("temperature") is not None and (
        chat.temperature is None or not chat.takes_temperature()
    ):
        chat.temperature = None
        announce(f"{model} has no temperature setting, so none is sent.")
    return chat


def hosted_embeddings(settings: Settings) -> Embeddings:
    provider, _, model = settings.embedding_model.partition(":")
    options = _credentials(provider, settings)
    if provider == "ollama":
        options["client_kwargs"] = {"timeout": settings.timeout}
    elif provider == "openai":
        # With the length check on, the client downloads a tokenizer and sends token ids,
        # which many compatible servers refuse.
        options |= {"check_embedding_ctx_length": False, "timeout": settings.timeout}

    with _explained_setup("EMBEDDING_MODEL", provider):
        from langchain.embeddings import init_embeddings

        return init_embeddings(model, provider=provider, **options)


def key_variable(provider: str, settings: Settings) -> str | None:
    if provider == "openai" and settings.base_url:
        return "LLM_API_KEY"
    if provider == "google_genai" and "GOOGLE_API_KEY" not in os.environ:
        return "GEMINI_API_KEY" if "GEMINI_API_KEY" in os.environ else "GOOGLE_API_KEY"
    return KEY_VARIABLES.get(provider)


def check_key(variable: str, key: str) -> str:
    """Return the key. Raise an error if it is a placeholder or has invalid characters."""
    if _PLACEHOLDER.search(key):
        raise ExplainedError(
            f"{variable} still holds a placeholder. Put your real key in .env, or remove the line."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise ExplainedError(
            f"{variable} holds a space or a non-ASCII character, which no key has. "
            "Copy the key into .env again, with nothing around it."
        )
    return key


def _credentials(provider: str, settings: Settings) -> dict[str, Any]:
    variable = key_variable(provider, settings)
    if variable is None:
        return {}
    if variable == "LLM_API_KEY":
        # Given no key at all, the client would send OPENAI_API_KEY to this other host.
        key = check_key(variable, settings.api_key or "none")
        return {"base_url": settings.base_url, "api_key": key}
    if variable not in os.environ:
        gateway = " For another server, set LLM_BASE_URL." if provider == "openai" else ""
        raise ExplainedError(f"{provider} needs a key. Add {variable}=... to .env.{gateway}")
    return {"api_key": check_key(variable, os.environ[variable])}


@contextmanager
def _explained_setup(setting: str, provider: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        missing = getattr(error.__cause__, "name", None) or error.name or ""
        if not missing.startswith("langchain"):
            raise ExplainedError(f"Cannot set up {provider}: {error}") from error
        package = "langchain-" + missing.split(".")[0].removeprefix("langchain_").replace("_", "-")
        raise ExplainedError(
            f"{provider} needs the package {package}. Install it with: {install_command(package)}"
        ) from error
    except ValueError as error:
        if "supported" in str(error).lower() and "provider" in str(error).lower():
            raise ExplainedError(
                f"{setting} names the provider {provider!r}, which LangChain does not know. "
                "Write provider:name, as in .env.example."
            ) from error
        cause = error.errors()[0]["msg"] if hasattr(error, "errors") else str(error)
        raise ExplainedError(
            f"Cannot set up {provider}: {redact(' '.join(cause.split()))[:400]} "
            "Compare your .env with .env.example."
        ) from error
