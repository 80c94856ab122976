"""Every test runs offline, on the fake, away from the developer's .env, keys and folders."""

import gc
import io
import os
import re
import socket
import ssl
import sys
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import pytest
from langsmith.utils import get_env_var

from agentsteps import cli
from agentsteps.base import environment
from tests.mock_server import MockServer

SETTINGS = re.compile(
    "LLM_|EMBEDDING_|CHECKPOINT_|OPENAI_|GROQ_|OLLAMA_|ANTHROPIC_|GOOGLE_|GEMINI_|AWS_|TAVILY_"
    "|WIKIPEDIA_|LANGSMITH_|LANGCHAIN_|AGENTSTEPS_(ENV_FILE|LAUNCHER)|FORCE_COLOR|TTY_COMPATIBLE"
)

gc.set_threshold(50_000)  # or the garbage collector scans the libraries' objects again and again


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def isolated(request, homes, monkeypatch):
    before = dict(os.environ)
    folder = Path(mkdtemp(dir=homes))
    (folder / ".env").touch()
    for name in filter(SETTINGS.match, before):
        del os.environ[name]
    monkeypatch.setattr(environment, "_exported", {})
    os.environ.update(
        AGENTSTEPS_ENV_FILE=str(folder / ".env"),
        AGENTSTEPS_DATA=str(folder / "data"),
        # With no AWS_ variable left, these close the rest of boto's search for credentials.
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
        WIKIPEDIA_URL="http://127.0.0.1:1",
        NO_PROXY="127.0.0.1,localhost",
    )
    if not request.node.get_closest_marker("real_model"):
        os.environ.update(LLM_MODEL="fake", AGENTSTEPS_CACHE=str(folder / "cache"))
        monkeypatch.setattr(socket, "getaddrinfo", _loopback_only(socket.getaddrinfo))
        # Each new HTTP client would load every root certificate, which is slow. The mocks use
        # plain HTTP, so the clients can trust none.
        for load in ("load_verify_locations", "load_default_certs"):
            monkeypatch.setattr(ssl.SSLContext, load, lambda *_, **__: None)
    yield
    monkeypatch.undo()
    os.environ.clear()
    os.environ.update(before)
    get_env_var.cache_clear()
    # langchain-openai caches HTTP clients by address, each with the proxy settings of the test
    # that made it. A later mock may get the same port, and must not inherit that client.
    if clients := sys.modules.get("langchain_openai.chat_models._client_utils"):
        clients._cached_sync_httpx_client.cache_clear()


def _loopback_only(resolve):
    def guarded(host, *args, **kwargs):
        if host not in (None, "localhost", "127.0.0.1", "::1", b"localhost", b"127.0.0.1"):
            raise socket.gaierror(f"tests stay on this computer, and {host!r} is elsewhere")
        return resolve(host, *args, **kwargs)

    return guarded


@pytest.fixture
def server():
    """A provider on loopback. See mock_server.py."""
    with MockServer() as mock:
        yield mock


@pytest.fixture
def gateway(server, monkeypatch):
    """The same, with the settings pointing the real ChatOpenAI at it."""
    monkeypatch.setenv("LLM_MODEL", "openai:mock-model")
    monkeypatch.setenv("EMBEDDING_MODEL", "fake")
    monkeypatch.setenv("LLM_BASE_URL", f"{server.url}/v1")
    return server


@pytest.fixture
def run(monkeypatch, capsys):
    """run("5", "a question") is `agentsteps run 5 "a question"`, in this process."""

    def run_lesson(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["agentsteps", "run", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return Ran(ended.value.code, *capsys.readouterr())

    return run_lesson


class Ran(NamedTuple):
    code: int
    out: str
    err: str
