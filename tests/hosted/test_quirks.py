"""The provider differences that chat_model() handles, so that no lesson has to."""

import asyncio
import json
import random
import socket
import threading

import pytest
from langchain.agents import create_agent
from langchain_core.exceptions import ModelInvalidRequestError, OutputParserException
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import step3_tools as step3
import step5_react_agent as step5
from agentsteps import chat_model
from agentsteps.guards import BROKEN_CALL
from agentsteps.lesson.exits import explain
from agentsteps.models.hosted.completions import DELTA, StreamedCompletion
from tests.hosted.providers import anthropic, bedrock, google
from tests.mock_server import Response, completion, delta, events, failure

DONE = completion("Done.")


def fragment(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


each_malformed = pytest.mark.parametrize(
    "arguments", ['{"a":1,"b":2}{"a":30,"b":40}', '{"a":1,"b":2', "[1, 2]"]
)


@each_malformed
@pytest.mark.parametrize("streamed", [True, False])
def test_a_malformed_call_neither_runs_nor_vanishes(arguments, streamed, gateway):
    gateway.queue = [completion(calls=[("bad", "add", arguments)])]
    model = chat_model(streaming=streamed)

    for reply in (model.invoke("Go"), asyncio.run(model.ainvoke("Go"))):
        assert [(c["id"], c["name"]) for c in reply.tool_calls] == [("bad", BROKEN_CALL)]


@pytest.mark.slow
@each_malformed
@pytest.mark.parametrize("choice", ["anthropic", "bedrock_converse"])
@pytest.mark.parametrize("way", ["stream", "astream"])
def test_no_provider_runs_a_malformed_streamed_call(way, choice, arguments, use, server):
    provider = use(choice)
    server.model.script = ["Done."]
    calls = [("bad", arguments), ("good", '{"a":5,"b":6}')]

    def reply(request):
        if choice == "anthropic":
            blocks = [{"type": "tool_use", "id": i, "name": "add", "input": a} for i, a in calls]
            return anthropic.respond(request.body, blocks, "tool_use")
        blocks = [{"toolUse": {"toolUseId": i, "name": "add", "input": a}} for i, a in calls]
        return bedrock.respond(request, blocks, "tool_use")

    async def all_events():
        return [event async for event in agent.astream(asked, stream_mode=modes)]

    server.queue = [reply, provider]
    agent, asked = create_agent(chat_model(), [step5.add]), {"messages": ["Go"]}
    modes = ["messages", "values"]
    run = agent.stream(asked, stream_mode=modes) if way == "stream" else asyncio.run(all_events())

    *_, (_, state) = run
    results = {m.tool_call_id: m.status for m in state["messages"] if m.type == "tool"}
    assert results == {"bad": "error", "good": "success"}
    assert state["messages"][-1].text == "Done."
    assert not provider.refusals


@pytest.mark.slow
def test_a_malformed_call_on_the_responses_api_keeps_its_reasoning_item(use, server, run):
    provider = use("openai:gpt-5.6-luna")
    server.queue = [
        lambda request: provider.respond(request.body, "", [("1", "add", '{"a":1,"b":2')]),
        failure(401),
    ]

    ran = run("5", "Go")

    assert "Call    broken_call(tool='add'" in ran.out
    kinds = [item.get("type") for item in server.requests[-1].body["input"]]
    assert kinds[-3:] == ["reasoning", "function_call", "function_call_output"]


@pytest.mark.slow
def test_a_call_that_gemini_drops_is_asked_for_again_and_then_reported(use, server, run):
    provider = use("google_genai")
    body = google.candidate([]) | {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}

    def dropped(request):
        return events(body, done=False) if "stream" in request.path else Response(body)

    server.queue = [dropped, provider]
    assert chat_model().invoke("What is the capital of France?").text == "Paris."

    server.queue, server.requests = [dropped], []
    assert "kept writing malformed tool calls" in run("3", "Go").err
    assert len(server.requests) == 3


@pytest.mark.parametrize("streamed", [True, False])
def test_arguments_sent_as_an_object_are_read(streamed, gateway, recwarn):
    gateway.queue = [completion(calls=[("1", "add", {"a": 1})])]

    assert chat_model(streaming=streamed).invoke("Go").tool_calls[0]["args"] == {"a": 1}
    assert not [warning for warning in recwarn if warning.category is UserWarning]


@pytest.mark.parametrize(("cut", "good"), [('{"a":1,"b":2', [{"a": 30}]), ('{"a":', [])])
def test_a_call_after_an_unfinished_one_runs_or_is_shown_to_the_model(cut, good, gateway):
    pieces = [delta(tool_calls=[fragment("add", text, index=0)]) for text in (cut, '{"a":30}')]
    gateway.queue = [events(*pieces, delta("tool_calls"))]

    *sound, broken = chat_model(streaming=True).invoke("Go").tool_calls

    assert [call["args"] for call in sound] == good
    assert broken["args"]["problem"].endswith(cut if good else '{"a":30}')


def test_step_3_shows_a_broken_call_as_no_bug(gateway, run):
    gateway.queue = [completion(calls=[("1", "max_requests", "{}{}")]), DONE]

    assert "Error   Could not run: 'broken_call'" in run("3", "Go").out


@pytest.mark.parametrize(("code", "advice"), [(502, "had a server error"), ("odd", "request to")])
def test_an_error_sent_with_status_200_is_an_error(code, advice, gateway):
    gateway.queue = [Response({"error": {"message": "Upstream is down", "code": code}})]
    model = chat_model(max_retries=0)

    for ask in (lambda: list(model.stream("Go")), lambda: asyncio.run(anext(model.astream("Go")))):
        with pytest.raises(Exception, match="Upstream is down") as raised:
            ask()
        assert advice in explain(raised.value)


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
        reply = StreamedCompletion()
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


@pytest.mark.parametrize("last", [completion("5?"), completion('{"requests": 2', finish="length")])
def test_a_schema_that_is_never_filled_is_an_error(last, gateway):
    gateway.queue = [completion("Five, I think."), last]

    with pytest.raises(OutputParserException):
        chat_model().with_structured_output(Limit).invoke("Go")


@pytest.mark.parametrize("schema", [Limit, Limit.model_json_schema()])
@pytest.mark.slow
def test_streamed_structured_output_falls_back_too(schema, gateway):
    gateway.queue = [completion("Five."), completion(calls=[("1", "Limit", '{"requests": 5}')])]

    (filled,) = chat_model().with_structured_output(schema).stream("Go")

    assert dict(filled) == {"requests": 5}


@pytest.mark.parametrize(
    "content",
    [
        '<think>{x}</think>{"requests": 5}',
        '```json\n{"requests": 5}\n```',
        [{"type": "text", "text": '{"requests": 5}'}],
        "Five.",
    ],
)
def test_include_raw_gives_the_object_or_the_parsing_error(content, gateway, recwarn):
    gateway.queue = [completion(content)]
    model = chat_model().with_structured_output(Limit, include_raw=True)

    for result in (model.invoke("Go"), list(model.stream("Go"))[-1]):
        assert result["raw"].content == content
        assert result["parsed"] == (None if content == "Five." else Limit(requests=5))
        assert bool(result["parsing_error"]) == (content == "Five.")
    assert not [warning for warning in recwarn if warning.category is UserWarning]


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
    assert "nothing to compare" in ran.out
    assert (ran.out + ran.err).count("no temperature setting") == 1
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
