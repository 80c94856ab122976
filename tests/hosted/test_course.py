"""Every lesson, through each provider's real client, on each model that .env.example names."""

import re

import pytest

from agentsteps.lesson import catalog
from tests.extras.search_mock import SearchMock
from tests.hosted.conftest import BLOCKS

pytestmark = pytest.mark.slow

# These are spoken to differently from the example's models: the first through the Responses API.
NEWER = ["openai:gpt-5.6-luna", "anthropic:claude-sonnet-5-6"]
LESSONS = [each.name for each in catalog.lessons() if b"chat_model" in each.path.read_bytes()]
# What a mock may refuse, because the lesson or chat_model() then asks in another way.
RECOVERED = "'stop'|response_format|tool_choice"
_on_the_fake = {}


@pytest.fixture(autouse=True)
def search(monkeypatch):
    with SearchMock() as mock:
        monkeypatch.setenv("WIKIPEDIA_URL", mock.url)
        yield


def conversation(ran):
    """The calls, results and answers shown. Numbers and ids are left out: some are random."""
    assert ran.code == 0, ran.err
    before_temperature = ran.out.partition("\nTemperature\n")[0]
    lines = re.findall(r"(?m)^(?:AI|Call|Result|Error|Notice) .*", before_temperature)
    return {re.sub(r"[\w-]*\d[\w-]*(\.\d+)?|call_\w+", "#", line).rstrip() for line in lines}


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.parametrize("choice", [*BLOCKS, *NEWER])
def test_a_lesson_goes_as_it_does_on_the_fake(choice, lesson, use, run, server, recwarn):
    if lesson == "mcp_tools":
        pytest.importorskip("fastmcp")
    if lesson not in _on_the_fake:
        _on_the_fake[lesson] = conversation(run(lesson))
    provider = use(choice)

    ran = run(lesson)

    assert conversation(ran) == _on_the_fake[lesson]
    assert "Key insight" in ran.out
    assert server.requests
    assert not [refusal for refusal in provider.refusals if not re.search(RECOVERED, refusal)]
    assert not [str(w.message) for w in recwarn if w.category is UserWarning]
