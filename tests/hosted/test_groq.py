"""The real Groq client against a loopback server."""

import asyncio

import pytest

from agentsteps import chat_model
from agentsteps.models.hosted import RETRIES
from agentsteps.tools import calculator
from tests.mock_server import completion, delta, events, failure

pytest.importorskip("langchain_groq")


@pytest.fixture(autouse=True)
def groq(server, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "groq:maker/model")
    monkeypatch.setenv("GROQ_API_KEY", "gsk_12345678")
    monkeypatch.setenv("GROQ_API_BASE", server.url)


def tool_use_failed(request):
    refusal = failure(400, "Failed to call a function.", "tool_use_failed")
    return events(delta(content="Let me"), refusal.body) if request.body["stream"] else refusal


def test_the_loop_runs_and_no_temperature_is_sent(run, server):
    assert "reached the right answer" in run("5").out
    assert "temperature" not in server.requests[0].body


def test_a_failed_tool_call_is_tried_again(run, server):
    server.queue = [tool_use_failed, completion("Done.")] * 2

    assert run("5", "Go").out.endswith("Go\nAI      Done.\n")
    assert asyncio.run(chat_model().bind_tools([calculator]).ainvoke("Go")).text == "Done."


def test_and_is_explained_if_it_keeps_failing(run, server):
    server.queue = [tool_use_failed]

    assert "malformed tool calls" in run("5", "Go").err
    assert len(server.requests) == 1 + RETRIES


def test_a_wrong_key_names_its_variable(run, server):
    server.queue = [failure(401)]

    assert "GROQ_API_KEY" in run("1", "Go").err
