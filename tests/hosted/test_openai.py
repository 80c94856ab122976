"""The real ChatOpenAI against a loopback server that fails in every usual way."""

import socket
import sys

import pytest
from langchain_openai import ChatOpenAI
from openai import OpenAIError

from agentsteps import chat_model
from agentsteps.base.settings import load_settings
from agentsteps.lesson.exits import explain
from agentsteps.models.hosted import hosted_embeddings
from agentsteps.models.hosted.retries import RATE_LIMIT_RETRIES, RETRIES
from tests.mock_server import Response, completion, delta, events, failure

KEY = "sk-secret-12345"
TRIES = 1 + RETRIES
FAILURES = {
    "wrong key": (failure(401, f"Incorrect API key provided: {KEY}"), "LLM_API_KEY", 1),
    "unknown model": (failure(404, code="model_not_found"), "no model mock-model", 1),
    "retired model": (failure(400, code="model_decommissioned"), "retired", 1),
    "no quota": (failure(429, code="insufficient_quota"), "no quota", 1),
    "rate limit": (failure(429), "is rate limiting", 1 + RATE_LIMIT_RETRIES),
    "server error": (failure(503), "had a server error", TRIES),
    "overflow": (failure(400, code="context_length_exceeded"), "LLM_CONTEXT_TOKENS", 1),
    "no tools": (failure(400, "mock-model does not support tools"), "text_react", 1),
    "tools not enabled": (failure(400, '"auto" tool choice requires a flag'), "text_react", 1),
    "stream cut short": (events(delta(content="The ans"), done=False), "cut short", 1),
    "connection dropped": (Response("data: ", headers={"content-length": 99}), "cut short", TRIES),
    "a web page": (Response("<html></html>", content_type="text/html"), "LLM_BASE_URL", 1),
    "a remedy": (failure(400, "tool choice requires --enable-auto-tool-choice"), "Start that", 1),
    "a region": (failure(403, "Country not supported"), "your region, a proxy", 1),
    "a long wait": (Response({}, 429, headers={"retry-after": "600"}), "wait 10 minutes", 1),
    "a day's limit": (Response("Tokens per day: try again in 7m12s", 429), "wait 8 minutes", 1),
    "a data policy": (failure(404, "No endpoints match your data policy"), "your data policy", 1),
    "never small enough": (failure(429, "Request too large for x"), "LLM_CONTEXT_TOKENS", 1),
    "anything else": (failure(418, f"No tea for {KEY}"), "No tea for [hidden]", 1),
}


@pytest.mark.parametrize("step", ["1", "5"])
@pytest.mark.parametrize("kind", FAILURES)
def test_a_failure_is_explained(kind, step, run, gateway, monkeypatch):
    response, advice, tries = FAILURES[kind]
    monkeypatch.setenv("LLM_API_KEY", KEY)
    gateway.queue = [response]

    ran = run(step, "Go")

    assert ran.code == 1
    assert advice in ran.err
    assert KEY not in ran.out + ran.err
    assert len(gateway.requests) == tries


@pytest.mark.parametrize("model", ["fake", "openai:another"])
@pytest.mark.parametrize("key", [None, "wrong"])
def test_a_client_of_the_learners_own_is_not_taken_for_ours(key, model, server, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", model)
    server.queue = [failure(401, "Bad api_key")]

    with pytest.raises(OpenAIError) as raised:
        ChatOpenAI(model="mine", base_url=server.url, api_key=key).invoke("Go")

    explanation = explain(raised.value)
    assert "Your own ChatOpenAI" in explanation
    assert "api_key" in explanation
    assert "LLM_MODEL" not in explanation
    assert model not in explanation


def test_the_second_models_failure_names_its_own_setting(run, gateway, monkeypatch):
    monkeypatch.setenv("LLM_STRONG_MODEL", "openai:big")
    gateway.queue = [completion("A draft."), failure(404, code="model_not_found")]

    assert (
        "no model big: it is misspelt or retired. Check LLM_STRONG" in run("model_costs", "Go").err
    )


def test_a_transient_failure_is_retried(run, gateway):
    gateway.queue = [failure(429), failure(500), completion("Here.")]

    assert "Here." in run("1", "Go").out


@pytest.mark.slow
def test_a_silent_server_times_out(run, gateway, monkeypatch):
    monkeypatch.setenv("LLM_TIMEOUT", "1")
    gateway.queue = [gateway.silence]

    assert "LLM_TIMEOUT" in run("1", "Go").err


@pytest.mark.slow
def test_a_refused_connection_is_explained(run, gateway, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("LLM_BASE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}/v1")

        assert "Cannot reach 127.0.0.1" in run("1", "Go").err


def test_a_gateway_gets_its_own_key_the_common_api_and_no_temperature(gateway, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "openai:gpt-5-pro")  # a name that would switch the API
    monkeypatch.setenv("LLM_API_KEY", KEY)
    gateway.queue = [completion("Hi")]

    chat_model().invoke("Go")

    (request,) = gateway.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert "temperature" not in request.body


def test_an_embedding_server_is_sent_strings(gateway, monkeypatch):
    monkeypatch.setenv("EMBEDDING_MODEL", "openai:mock-embedder")
    gateway.queue = [Response({"data": [{"index": 0, "embedding": [0.5, 0.25]}]})]

    assert hosted_embeddings(load_settings()).embed_query("Go") == [0.5, 0.25]
    assert gateway.requests[0].body["input"] == ["Go"]


def test_a_missing_package_comes_with_its_install_command(run, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "mistralai:any")
    monkeypatch.setitem(sys.modules, "langchain_mistralai", None)

    ran = run("1")

    assert ran.code == 1
    assert "pip install" in ran.err
    assert ran.err.strip().endswith(" langchain-mistralai")
