"""Which models to use, and why: the environment turned into one validated object."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agentsteps.base.environment import Environment, read_environment
from agentsteps.base.errors import ExplainedError

OPENAI_DEFAULT = "openai:gpt-5.4-mini"


@dataclass(frozen=True)
class Settings:
    model: str  # "local", "fake" or "provider:name"
    embedding_model: str  # likewise
    strong_model: str | None
    context_tokens: int
    timeout: int  # seconds
    banner: str
    base_url: str | None = field(repr=False)
    api_key: str | None = field(repr=False)  # for base_url, and for no other host
    checkpoint_url: str | None = field(repr=False)


def load_settings() -> Settings:
    env = read_environment()
    model, reason = _choose_model(env)
    base_url = _base_url(env)
    # A key in .env belongs to the address beside it, not to one that the shell puts in its place.
    key_is_for_another_host = env.conflicts("LLM_BASE_URL") and env.from_file("LLM_API_KEY")
    embedding_default = "fake" if model == "fake" else "local"
    on_ollama = model.startswith("ollama:")
    if model in ("local", "fake"):
        context_tokens = 4096
    elif on_ollama or (base_url and model.startswith("openai:")):
        context_tokens = 8192
    else:
        context_tokens = 128_000
    return Settings(
        model=model,
        embedding_model=_model_name(env, "EMBEDDING_MODEL") or embedding_default,
        strong_model=_model_name(env, "LLM_STRONG_MODEL"),
        context_tokens=_number(env, "LLM_CONTEXT_TOKENS", context_tokens, least=256),
        timeout=_number(env, "LLM_TIMEOUT", 120 if on_ollama else 40, least=1),
        banner=_banner(env, model, reason),
        base_url=base_url,
        api_key=None if key_is_for_another_host else env.get("LLM_API_KEY"),
        checkpoint_url=env.get("CHECKPOINT_URL"),
    )


def _choose_model(env: Environment) -> tuple[str, str]:
    if model := _model_name(env, "LLM_MODEL"):
        return model, env.origin("LLM_MODEL")
    if env.get("LLM_BASE_URL") and not (env.get("EMBEDDING_MODEL") or "").startswith("openai:"):
        raise ExplainedError(
            "LLM_BASE_URL is set but LLM_MODEL is not. "
            "Add LLM_MODEL=openai:NAME, with the name that your server gives its model."
        )
    if env.from_file("OPENAI_API_KEY") and not env.get("LLM_BASE_URL"):
        return OPENAI_DEFAULT, env.origin("OPENAI_API_KEY")
    if env.get("OPENAI_API_KEY"):
        return "local", f"the default; to use your OPENAI_API_KEY, set LLM_MODEL={OPENAI_DEFAULT}"
    return "local", "the default; LLM_MODEL picks another"


def _model_name(env: Environment, setting: str) -> str | None:
    value = env.get(setting)
    if value is None:
        return None
    provider, _, name = (part.strip() for part in value.partition(":"))
    if value.lower() in ("local", "fake"):
        return value.lower()
    if not provider or not name:
        raise ExplainedError(
            f"{setting} must be local, fake or provider:name, such as {OPENAI_DEFAULT}. "
            f"Correct it ({env.origin(setting)}); .env.example has a block for each provider."
        )
    return f"{provider.lower()}:{name}"


def _number(env: Environment, setting: str, default: int, least: int) -> int:
    value = env.get(setting) or str(default)
    digits = re.sub(r"[,_](?=\d{3}(?!\d))", "", value)
    if not digits.isdecimal() or not least <= int(digits[:10]) < 10**9:
        raise ExplainedError(
            f"{setting} is {value!r}. Set it to a whole number from {least} up, such as {default}."
        )
    return int(digits)


def _base_url(env: Environment) -> str | None:
    url = env.get("LLM_BASE_URL")
    if url and not (re.fullmatch(r"https?://\S+", url) and host_of(url)):
        raise ExplainedError(
            "LLM_BASE_URL is not a web address. Write a full URL, such as http://localhost:1234/v1."
        )
    return url and url.rstrip("/").removesuffix("/chat/completions")


def host_of(url: str) -> str | None:
    """The host and port, without any password that the address holds."""
    try:
        parts = urlsplit(url)
        return parts.hostname and parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        return None


def _banner(env: Environment, model: str, reason: str) -> str:
    who = {
        "local": "the embedded model, on this computer",
        "fake": "fake, whose replies are scripted",
    }.get(model, model)
    url = env.get("LLM_BASE_URL") or env.get("OPENAI_API_BASE") or env.get("OPENAI_BASE_URL")
    if url and model.startswith("openai:"):
        who += f" at {host_of(url)}"
    conflicts = [env.origin(name) for name in env.file if env.conflicts(name)]
    reasons = "; ".join(dict.fromkeys([reason, *conflicts]))
    return f"Model: {who} ({reasons}). Tracing: {env.tracing()}."
