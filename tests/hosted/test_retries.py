"""Rate limits and transient failures, under each real client."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from langchain_core.exceptions import ModelRateLimitError, ModelTimeoutError

import step5_react_agent as step5
from agentsteps import chat_model
from agentsteps.base.terminal import time_left
from agentsteps.models.hosted.failure import Failure
from agentsteps.models.hosted.retries import MAX_WAIT_SECONDS, RETRIES
from tests.hosted.conftest import BLOCKS
from tests.mock_server import Response, delta, events

pytestmark = pytest.mark.slow
QUESTION = "What is the capital of France?"
each_provider = pytest.mark.parametrize("choice", [name for name in BLOCKS if name != "ollama"])


@each_provider
def test_a_rate_limit_is_waited_out_in_plain_sight(choice, use, server, run, waits):
    server.queue = [(provider := use(choice)).rate_limit(17), provider]

    ran = run("5", QUESTION)

    assert ran.out.endswith("Paris.\n")
    assert waits == [4 if choice == "bedrock_converse" else 17]
    assert f"Rate limit reached. Trying again in {waits[0]:g} s" in ran.err


@each_provider
def test_the_waiting_has_a_bound(choice, use, server, run, waits):
    server.queue = [use(choice).rate_limit(50)]

    assert "is rate limiting" in run("1", QUESTION).err
    assert 60 < sum(waits) <= MAX_WAIT_SECONDS
    assert len(server.requests) == len(waits) + 1


def test_a_daily_limit_is_not_waited_for(use, server, run, waits):
    server.queue = [use("google_genai").rate_limit(17, "Day")]

    ran = run("1", QUESTION)

    assert "Today's quota" in ran.err
    assert "You exceeded your current quota" in ran.err
    assert not waits


@each_provider
@pytest.mark.parametrize("way", ["invoke", "stream", "ainvoke", "astream"])
def test_a_server_error_is_retried_twice(choice, way, use, server, waits):
    server.queue = [use(choice).error(503, "Overloaded")]

    async def ask():
        result = getattr(chat_model(), way)(QUESTION)
        return await result if way == "ainvoke" else [chunk async for chunk in result]

    with pytest.raises(Exception, match="Overloaded"):
        asyncio.run(ask()) if way[0] == "a" else list(getattr(chat_model(), way)(QUESTION))
    assert len(server.requests) == 1 + RETRIES


def test_max_retries_of_zero_means_one_request(use, server):
    server.queue = [use("openai").rate_limit(17)]

    with pytest.raises(ModelRateLimitError):
        chat_model(max_retries=0).invoke(QUESTION)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("words", "seconds"),
    [("Please try again in 1m4.5s.", 64.5), ("retry in 250ms", 0.25), ("Try again later", None)],
)
def test_the_wait_is_read_from_the_servers_words(words, seconds):
    assert Failure(Exception(words)).retry_after() == seconds


@pytest.mark.parametrize("choice", ["openai", "bedrock_converse"])  # the second has no async client
@pytest.mark.parametrize("in_a_thread", [False, True])
def test_cancelling_ends_the_wait_and_the_retries(choice, in_a_thread, use, server, real_waits):
    server.queue = [use(choice).rate_limit(50)]
    model = chat_model()

    async def cancel_while_it_waits():
        graph = step5.build_graph(model)  # its nodes are plain functions
        work = graph.ainvoke({"messages": [QUESTION]}) if in_a_thread else model.ainvoke(QUESTION)
        task = asyncio.create_task(work)
        while not (time_left() or task.done()):
            await asyncio.sleep(0.01)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(cancel_while_it_waits())  # returns only when its threads have ended

    assert len(server.requests) == 1
    assert time_left() is None


def interrupt(arguments, stream, awaited):
    """Press Ctrl-C once the program has written this. Gives its exit code and its stderr."""
    if os.name == "nt":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and so would its children.
    hear = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([sys.executable, *arguments], text=True, **pipes, **hear) as program:
        next(line for line in getattr(program, stream) if awaited in line)
        program.send_signal(signal.SIGINT)
        said = program.stderr.read()
    return program.returncode, said


def test_ctrl_c_ends_the_wait(use, server):
    server.queue = [use("openai").rate_limit(50)]

    code, said = interrupt(["-m", "agentsteps", "run", "5", QUESTION], "stderr", "Trying again")

    assert (code, said, len(server.requests)) == (130, "\nStopped.\n", 1)


def test_ctrl_c_ends_the_waits_of_ones_own_batch(use, server):
    server.queue = [use("openai").rate_limit(50)]
    program = "from agentsteps import chat_model; chat_model().batch(['a', 'b', 'c'])"

    assert interrupt(["-c", program], "stderr", "Trying again")[0] != 0
    assert len(server.requests) <= 3


def test_ctrl_c_during_a_streamed_answer_says_stopped(gateway):
    def stalls():
        yield events(delta(content="One\ntwo"), done=False).body.encode()
        gateway.closing.wait(60)

    gateway.queue = [lambda _: Response(stalls(), content_type="text/event-stream")]

    code, said = interrupt(["-m", "agentsteps", "run", "5", QUESTION], "stdout", "One")

    assert code == 130
    assert said.endswith("\nStopped.\n")
    assert said.count("Stopped.") == 1


@pytest.mark.parametrize(("way", "beat"), [("stream", b": ping\n\n"), ("invoke", b"\n")])
def test_keep_alives_alone_do_not_put_off_the_timeout(way, beat, gateway, monkeypatch):
    def beats():
        while not gateway.closing.wait(0.05):
            yield beat

    monkeypatch.setenv("LLM_TIMEOUT", "1")
    gateway.queue = [lambda _: Response(beats(), content_type="text/event-stream")]

    with pytest.raises(ModelTimeoutError):
        list(getattr(chat_model(max_retries=0), way)(QUESTION))
    if way == "stream":
        with pytest.raises(TimeoutError):
            asyncio.run(anext(chat_model(max_retries=0).astream(QUESTION)))
