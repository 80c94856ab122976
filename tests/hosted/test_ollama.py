"""The real Ollama client against a loopback server that speaks Ollama's API."""

import socket

import pytest

from agentsteps.base.settings import load_settings
from agentsteps.models.hosted import hosted_embeddings
from tests.hosted.providers.ollama import lines
from tests.mock_server import Response

pytest.importorskip("langchain_ollama")


@pytest.fixture(autouse=True)
def ollama(server, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "ollama:tiny:1b")
    monkeypatch.setenv("OLLAMA_HOST", server.url)


def test_the_loop_runs_with_the_context_size_set(run, server):
    server.queue = [
        lines({"tool_calls": [{"function": {"name": "add", "arguments": {"a": 3, "b": 4}}}]}),
        lambda request: lines({"content": f"It is {request.body['messages'][-1]['content']}"}),
    ]

    assert "It is 7.0" in run("5", "Go").out
    assert server.requests[0].body["options"] == {"num_ctx": 8192}


def test_embeddings(server, monkeypatch):
    monkeypatch.setenv("EMBEDDING_MODEL", "ollama:embedder")
    server.queue = [Response({"embeddings": [[0.5, 0.25]]})]

    assert hosted_embeddings(load_settings()).embed_query("Go") == [0.5, 0.25]
    assert server.requests[0].path == "/api/embed"


@pytest.mark.parametrize(
    ("status", "message", "advice"),
    [
        (404, "model 'tiny:1b' not found", "ollama pull tiny:1b"),
        (400, "tiny:1b does not support tools", "text_react"),
        (500, "model requires more system memory", "a smaller model"),
    ],
)
def test_a_refusal_is_explained(status, message, advice, run, server):
    server.queue = [Response({"error": message}, status)]

    ran = run("5", "Go")

    assert ran.code == 1
    assert advice in ran.err


def test_a_stopped_ollama_is_explained(run, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{unused.getsockname()[1]}")

        assert "ollama serve" in run("1", "Go").err
