"""What chat_model() mends, so that no lesson has to."""

import asyncio
import json
import random
import socket
import threading

import pytest
from langchain_core.exceptions import ModelInvalidRequestError, OutputParserException
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import step3_tools as step3
import step5_react_agent as step5
from agentsteps import chat_model
from agentsteps.guards import BROKEN_CALL
from agentsteps.models.hosted.completions import DELTA, StreamedReply
from tests.hosted.providers import anthropic
from tests.mock_server import completion, delta, events, failure

DONE = completion("Done.")


def fragment(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


@pytest.mark.parametrize("arguments", ['{"a":1,"b":2}{"a":30,"b":40}', '{"a":1,"b":2', "[1, 2]"])
@pytest.mark.parametrize("streamed", [True, False])
def test_a_malformed_call_neither_runs_nor_vanishes(arguments, streamed, gateway):
    gateway.queue = [completion(calls=[("bad", "add", arguments)])]
    model = chat_model(streaming=streamed)

    for reply in (model.invoke("Go"), asyncio.run(model.ainvoke("Go"))):
        assert [(c["id"], c["name"]) for c in reply.tool_calls] == [("bad", BROKEN_CALL)]


def test_calls_with_one_index_and_no_ids_each_run(gateway):
    sums = [{"capacity": n, "refill_per_second": 1, "seconds": 1} for n in (1, 30)]
    calls = [delta(tool_calls=[fragment("max_requests", json.dumps(s), index=0)]) for s in sums]
    gateway.queue = [events(*calls, delta("tool_calls")), DONE]

    messages = step3.ask(chat_model(), "Go")

    assert len({message.tool_call_id for message in messages if message.type == "tool"}) == 2
    assert [message.text for message in messages[-3:]] == ["2", "31", "Done."]


def test_calls_are_joined_however_a_server_cuts_and_labels_them():
    rng = random.Random(15)
    for _ in range(300):
        index_of = rng.choice([lambda n: n, lambda n: 0, lambda n: None])
        id_of = rng.choice([lambda n: f"id{n}", lambda n: "same", lambda n: None])
        repeats_label = rng.random() < 0.3
        calls = [
            (rng.choice(["add", "divide"]), {"a": rng.choice([1, '}{"', "한"]), "b": {"c": n}})
            for n in range(rng.randint(1, 4))
        ]
        reply = StreamedReply()
        for n, (name, arguments) in enumerate(calls):
            text = json.dumps(arguments)
            cuts = sorted(rng.sample(range(id_of(n) == "same", len(text)), rng.randint(0, 4)))
            for at, (start, end) in enumerate(zip([0, *cuts], [*cuts, None], strict=True)):
                label = {"name": name, "id": id_of(n)} if repeats_label or not at else {}
                piece = fragment(arguments=text[start:end], index=index_of(n), **label)
                chunk = AIMessageChunk("", additional_kwargs={DELTA: {"tool_calls": [piece]}})
                reply.read(ChatGenerationChunk(message=chunk))

        (last,) = reply.ending()

        assert [(call["name"], call["args"]) for call in last.message.tool_calls] == calls
        assert len({call["id"] for call in last.message.tool_calls} - {None}) == len(calls)


def test_the_guards_still_protect_a_bare_client(server):
    server.queue = [completion(calls=[("a", "add", "a=1"), (None, "add", '{"a":1,"b":2}')]), DONE]
    model = ChatOpenAI(model="any", base_url=server.url, api_key="none")

    step5.build_graph(model).invoke({"messages": ["Go"]})

    good, bad = [message["content"] for message in server.requests[-1].body["messages"][-2:]]
    assert (good, "not one valid JSON" in bad) == ("3.0", True)


@pytest.mark.slow
def test_a_call_cut_off_on_anthropic_does_not_run_and_its_thinking_is_kept(use, server, run):
    provider = use("anthropic:claude-sonnet-5-6")
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": provider.sign()}
    server.model.script = [lambda sent: sent[-1].text] * 2

    def cut_off(name, text):
        call = {"type": "tool_use", "id": "t1", "name": name, "input": text}
        return lambda request: anthropic.respond(request.body, [thinking, call], "max_tokens")

    server.queue = [cut_off("add", '{"a": 1, "b": 2'), provider]
    assert "AI      Error: its arguments were cut off" in run("5", "Go").out
    assert server.requests[-1].body["messages"][1]["content"][1]["name"] == "add"

    arguments = '{"capacity": 1, "refill_per_second": 1, "seconds": 4'
    server.queue = [cut_off("max_requests", arguments), provider]
    assert step3.ask(chat_model(), "Go")[-2].status == "error"
    assert not provider.refusals


@pytest.mark.parametrize("streamed", [True, False])
def test_a_gateways_reasoning_and_signature_go_back(streamed, use):
    provider = use("gateway")
    graph = step5.build_graph(chat_model(streaming=streamed))

    assert "2.8" in graph.invoke({"messages": [step5.QUESTIONS[0]]})["messages"][-1].text
    assert not provider.refusals


@pytest.mark.slow
def test_geminis_alias_takes_a_call_that_it_did_not_make(use, server):
    use("google_genai")
    server.model.script = ["Seven."]
    asked = AIMessage("", tool_calls=[{"name": "add", "args": {}, "id": "1"}])

    reply = chat_model().invoke([HumanMessage("Go"), asked, ToolMessage("7", tool_call_id="1")])

    assert reply.text == "Seven."
    assert "temperature" not in server.requests[0].body["generationConfig"]


class Limit(BaseModel):
    requests: int


@pytest.mark.parametrize("thinking", ["", '<think>Maybe {"requests": 1}?</think>\n', "Hm</think>"])
def test_structured_output_is_read_after_any_thinking(thinking, gateway):
    gateway.queue = [completion(thinking + '{"requests": 5}')]

    assert chat_model().with_structured_output(Limit).invoke("Go") == Limit(requests=5)
    (request,) = gateway.requests
    assert request.body["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize("first", [failure(400), failure(422), completion("Five, I think.")])
def test_without_json_schema_a_tool_call_fills_the_schema(first, gateway):
    gateway.queue = [first, completion(calls=[("1", "Limit", '{"requests": 5}')])]

    assert chat_model().with_structured_output(Limit).invoke("Go") == Limit(requests=5)


@pytest.mark.parametrize(("choice", "sent"), [("any", ["required", "auto"]), ("none", ["none"])])
def test_only_a_refused_demand_for_some_tool_is_relaxed(choice, sent, gateway):
    gateway.queue = [failure(400, "This tool_choice is not supported")]

    with pytest.raises(ModelInvalidRequestError):
        chat_model().bind_tools([Limit], tool_choice=choice).invoke("Go")
    assert [request.body["tool_choice"] for request in gateway.requests] == sent


def test_a_schema_that_is_never_filled_is_an_error(gateway):
    gateway.queue = [completion("Five, I think.")]

    with pytest.raises(OutputParserException):
        chat_model().with_structured_output(Limit).invoke("Go")


def test_content_as_a_list_shows_as_text_with_no_warning(gateway, run, recwarn):
    blocks = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Here."}]
    gateway.queue = [events(delta(content=blocks), delta("stop"))]

    assert run("1", "Go").out.endswith("AI      Here.\n")
    assert not [warning for warning in recwarn if warning.category is UserWarning]


@pytest.mark.slow
@pytest.mark.parametrize(
    "choice", ["openai", "anthropic:claude-sonnet-5-6", "google_genai:gemini-3.8-flash"]
)
def test_a_model_with_no_temperature_setting_works_and_step_1_says_so(choice, use, server, run):
    use(choice)

    ran = run("1")

    assert (ran.code, "Asked twice" in ran.out) == (0, False)
    assert "This model has no temperature setting" in ran.out
    assert chat_model(temperature=0).invoke("What is the capital of France?").text == "Paris."
    assert "temperature" not in str(server.requests[-1].body)


@pytest.mark.slow
@pytest.mark.parametrize(
    "choice", ["anthropic", "google_genai", "groq", "ollama", "bedrock_converse"]
)
def test_elsewhere_the_temperature_is_sent(choice, use, server, run):
    use(choice)

    assert run("1").out.count("Asked twice") == 2
    assert "'temperature': 1" in str(server.requests[-1].body)


def test_a_socks_proxy_is_used(gateway, monkeypatch):
    """This proxy says yes to the handshake, and then hands the connection to the mock."""
    pytest.importorskip("socksio")

    def serve(listener):
        connection, address = listener.accept()
        for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
            connection.recv(100)
            connection.sendall(answer)
        proxied.append(address)
        gateway.process_request(connection, address)

    proxied, gateway.queue = [], [DONE]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.delenv("NO_PROXY")

        assert chat_model().invoke("Go").text == "Done."
    assert proxied
