"""The real Groq client against a loopback server."""

import asyncio
import re

import pytest

from agentsteps import chat_model
from agentsteps.models.hosted.retries import RETRIES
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


def test_a_request_too_large_for_the_free_tier_names_the_setting_and_the_limit(run, server):
    said = "Request too large on tokens per minute (TPM): Limit 8000, Requested 9001"
    server.queue = [failure(413, said, "rate_limit_exceeded")]

    ran = run("5", "Go")

    assert "Lower LLM_CONTEXT_TOKENS" in ran.err
    assert said in ran.err
    assert len(server.requests) == 1


def test_with_the_examples_settings_a_long_chat_fits_the_free_tier(run, use, server):
    provider = use("groq")
    server.model.script = {re.compile("."): ["Noted."]}

    ran = run("5", "--chat", typed=("limit " * 1500 + "\n") * 5)

    assert (ran.code, ran.out.count("Noted."), provider.refusals) == (0, 5, [])
