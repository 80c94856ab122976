"""Each step, run as a learner runs it: on the fake, through ChatOpenAI, and on the real model."""

import re

import pytest

from agentsteps.lesson import catalog
from tests.mock_server import completion, failure

# What each demonstration prints when it comes out right, in order.
RIGHT = {
    "1": [r"It read \d+ tokens", "It did not know the name", "It knew the name", "0.0.*the same"],
    "2": ["RunnableSequence", "To a child: .", r"RateLimit\(requests=500, period='hour'\)"],
    "3": [r"Result +648\nAI .*648", r"Result +Use a token bucket.*\nAI", "Paris.*\n.*no tool"],
    "4": ["without a reducer.*\nAI", "add_messages.*\nYou", r"called\?\nAI .*Tangerine"],
    "5": [
        "reached the right answer, 2.8, in 3 tool",
        "Right",
        r"ZeroDivision.*\n.*\nAI",
        "Notice +Stopped",
    ],
    "6": [
        r"\d+ numbers: \[",
        r"0\.\d\d +larkspur-api.md",
        "Call +search_documents",
        "retrieved these passages:\n +larkspur-api.md",
        "Right",
        "No search was needed",
    ],
}


def check(step, ran):
    assert ran.code == 0, ran.err
    rest = ran.out
    for pattern in [*RIGHT[step], "Key insight: .*\nNext: .*\n$"]:
        found = re.search(pattern, rest)
        assert found, f"expected {pattern!r} in:\n{ran.out}"
        rest = rest[found.end() :]


@pytest.mark.parametrize("step", RIGHT)
def test_on_the_fake(step, run):
    check(step, run(step))


@pytest.mark.parametrize("step", RIGHT)
def test_through_the_real_openai_client(step, run, gateway):
    check(step, run(step))
    assert {request.path for request in gateway.requests} == {"/v1/chat/completions"}


@pytest.mark.real_model
@pytest.mark.parametrize("step", RIGHT)
def test_on_the_embedded_model(step, run):
    check(step, run(step))


@pytest.mark.parametrize("step", RIGHT)
def test_a_question_of_your_own_is_streamed(step, run, gateway):
    gateway.queue = [completion("Sixty a minute.")]

    ran = run(step, "요청 한도는", "얼마예요?")

    assert "AI      Sixty a minute.\n" in ran.out
    (request,) = gateway.requests
    assert request.body["stream"]
    assert request.body["messages"][-1]["content"] == "요청 한도는 얼마예요?"


@pytest.mark.parametrize("step", "12345")
def test_the_question_in_each_docstring_works_on_the_fake(step, run):
    [question] = re.findall(r'\.py "(.*)"', catalog.find(step).docstring)

    assert run(step, question).code == 0


def test_step_1_goes_on_when_the_model_rejects_temperature(run, gateway):
    refusal = failure(400, "Unsupported value: 'temperature'")
    gateway.queue = [lambda request: refusal if "temperature" in request.body else completion("Hi")]

    ran = run("1")

    assert ran.code == 0
    assert "do not let you set a temperature" in ran.out
