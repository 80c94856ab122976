"""The real Bedrock client against a loopback server that refuses."""

import pytest

from tests.mock_server import Response

pytestmark = pytest.mark.slow  # the AWS client takes seconds to load


@pytest.fixture(autouse=True)
def bedrock(use):
    use("bedrock_converse")


@pytest.mark.parametrize(
    ("status", "kind", "message", "advice"),
    [
        (403, "AccessDeniedException", "No access", "was refused"),
        (403, "UnrecognizedClientException", "The security token is invalid.", "accept the key"),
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
