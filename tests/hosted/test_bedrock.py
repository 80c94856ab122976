"""The real Bedrock client against a loopback server that speaks ConverseStream."""

import json
import os
import struct
from zlib import crc32

import pytest

from tests.mock_server import Response

pytest.importorskip("langchain_aws")
pytestmark = pytest.mark.slow  # the AWS client takes seconds to load


@pytest.fixture(autouse=True)
def bedrock(server):
    os.environ.update(
        LLM_MODEL="bedrock_converse:us.amazon.nova-lite-v1:0",
        AWS_ENDPOINT_URL=server.url,
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID="test-id",
        AWS_SECRET_ACCESS_KEY="test-secret",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )


def frame(kind, payload):
    """One message of AWS's event stream encoding."""
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in [(b":event-type", kind.encode()), (b":message-type", b"event")]
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", crc32(prelude)) + headers + body
    return message + struct.pack(">I", crc32(message))


def reply(delta, start=None):
    block = {"contentBlockIndex": 0}
    return Response(
        frame("messageStart", {"role": "assistant"})
        + (frame("contentBlockStart", block | {"start": start}) if start else b"")
        + frame("contentBlockDelta", block | {"delta": delta})
        + frame("contentBlockStop", block)
        + frame("messageStop", {"stopReason": "tool_use" if start else "end_turn"}),
        content_type="application/vnd.amazon.eventstream",
    )


def test_the_loop_runs_and_content_blocks_show_as_text(run, server):
    def answer(request):
        (result,) = request.body["messages"][-1]["content"][0]["toolResult"]["content"]
        return reply({"text": f"It is {result['text']}"})

    start = {"toolUse": {"toolUseId": "t1", "name": "add"}}
    server.queue = [reply({"toolUse": {"input": '{"a": 3, "b": 4}'}}, start), answer]

    assert run("5", "Go").out.endswith("Result  7.0\nAI      It is 7.0\n")


@pytest.mark.parametrize(
    ("status", "kind", "message", "advice"),
    [
        (403, "AccessDeniedException", "No access", "did not accept the key"),
        (400, "ValidationException", "The provided model identifier is invalid.", "LLM_MODEL"),
        (400, "ValidationException", "This model doesn't support tool use.", "text_react"),
    ],
)
def test_a_refusal_is_explained(status, kind, message, advice, run, server):
    server.queue = [Response({"message": message}, status, headers={"x-amzn-errortype": kind})]

    ran = run("5", "Go")

    assert ran.code == 1
    assert advice in ran.err


@pytest.mark.parametrize(
    ("unset", "advice"), [("AWS_REGION", "region"), ("AWS_ACCESS_KEY_ID", "credentials")]
)
def test_an_incomplete_setup_is_explained(unset, advice, run, monkeypatch):
    monkeypatch.delenv(unset)
    if unset == "AWS_ACCESS_KEY_ID":
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")

    ran = run("1", "Go")

    assert ran.code == 1
    assert advice in ran.err
