"""Real clients, which can reach nothing but the mocks and never really wait."""

import asyncio
import os
import re
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentsteps.base.terminal import announce
from agentsteps.models.hosted import retries
from tests.hosted.providers import anthropic, bedrock, google, ollama, openai

EXAMPLE = (Path(__file__).parents[2] / ".env.example").read_text("utf-8")
# The settings of each block of .env.example, by its provider.
BLOCKS = {
    "gateway" if "LLM_BASE_URL" in block else block["LLM_MODEL"].partition(":")[0]: block
    for block in (dict(re.findall(r"(?m)^# (\w+)=(.*)", part)) for part in EXAMPLE.split("\n\n"))
    if ":" in block.get("LLM_MODEL", "")
}
# The mock, the client's package, and the variable and path that send the client to the mock.
MOCKS = {
    "openai": (openai.OpenAI, "langchain_openai", "OPENAI_BASE_URL", "/v1"),
    "gateway": (openai.Gateway, "langchain_openai", "LLM_BASE_URL", "/v1"),
    "groq": (openai.Groq, "langchain_groq", "GROQ_API_BASE", ""),
    "anthropic": (anthropic.Anthropic, "langchain_anthropic", "ANTHROPIC_BASE_URL", ""),
    "google_genai": (google.Google, "langchain_google_genai", "GOOGLE_GEMINI_BASE_URL", ""),
    "ollama": (ollama.Ollama, "langchain_ollama", "OLLAMA_HOST", ""),
    "bedrock_converse": (bedrock.Bedrock, "langchain_aws", "AWS_ENDPOINT_URL", ""),
}


@pytest.fixture(autouse=True)
def only_loopback(isolated, monkeypatch):
    """A client may swallow the error of a stray request, so each is recorded too."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")  # or the system's proxy settings would apply
    strays = []

    def guarded(function, host_in):
        def call(*args, **kwargs):
            if (host := host_in(args)) not in ("127.0.0.1", b"127.0.0.1"):
                strays.append(host)
                raise OSError(f"{host} is no mock")
            return function(*args, **kwargs)

        return call

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda a: a[0]))
    monkeypatch.setattr(socket.socket, "connect", guarded(socket.socket.connect, lambda a: a[1][0]))
    announce.cache_clear()
    yield
    assert not strays


@pytest.fixture(autouse=True)
def waits(request, monkeypatch):
    """The seconds that each retry would have slept."""
    slept = []

    async def asleep(seconds):
        slept.append(seconds)

    if "real_waits" not in request.fixturenames:
        monkeypatch.setattr(retries, "_sleep", slept.append)
        monkeypatch.setattr(
            retries, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": asleep})
        )
    return slept


@pytest.fixture
def real_waits():
    pass


@pytest.fixture
def use(server):
    """use("groq") or use("groq:a-model") takes that block of .env.example, and gives its mock."""

    def use_provider(choice):
        provider, _, name = choice.partition(":")
        mock, package, address, path = MOCKS[provider]
        pytest.importorskip(package)
        for setting, value in BLOCKS[provider].items():
            os.environ[setting] = value.replace("your-key-here", "key-0123456789")
        os.environ.update({address: server.url + path, "EMBEDDING_MODEL": "fake"})
        os.environ.update(AWS_ACCESS_KEY_ID="test-id", AWS_SECRET_ACCESS_KEY="test-secret")
        if name:
            os.environ["LLM_MODEL"] = choice
        server.queue = [mock(server.model)]
        return server.queue[0]

    return use_provider
