"""`agentsteps serve`, under the real openai and langchain-openai clients."""

import asyncio
import json
import random
import socket
import threading
from types import SimpleNamespace

import httpx
import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

import step5_react_agent as step5
from agentsteps import embedding_model
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.model_server import build_app
from step2_lcel_chains import RateLimit

pytestmark = pytest.mark.slow
HELLO = [{"role": "user", "content": "Hello"}]


def create(**fields):
    client = openai.OpenAI(max_retries=0)
    return client.chat.completions.create(**{"model": "any", "messages": HELLO, **fields})


def test_a_reply_names_the_model_that_answered_and_counts_tokens(serving):
    serving(ScriptedChatModel(["one two STOP three"]))
    reply = create(stop="STOP")
    assert (reply.model, reply.choices[0].message.content) == ("the-chat-model", "one two ")
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens > 0
    assert [m.id for m in openai.OpenAI().models.list()] == ["the-chat-model", "the-embedder"]


def test_a_stream_comes_in_pieces_that_the_client_can_join(serving):
    serving(ScriptedChatModel(["안녕 하세요\n\nfriend"]))
    options = {"stream_options": {"include_usage": True}}
    with openai.OpenAI().chat.completions.stream(model="x", messages=HELLO, **options) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        whole = stream.get_final_completion()
    assert len(pieces) == 3
    assert whole.choices[0].message.content == "안녕 하세요\n\nfriend"
    assert (whole.choices[0].message.role, whole.choices[0].finish_reason) == ("assistant", "stop")
    assert whole.usage.completion_tokens > 0


@pytest.mark.parametrize("streaming", [False, True])
def test_step_5_runs_on_a_plain_chatopenai(serving, streaming):
    serving(build_app())
    graph = step5.build_graph(ChatOpenAI(model="gpt-4o-mini", streaming=streaming))
    answer = graph.invoke({"messages": [step5.QUESTIONS[0]]})["messages"][-1]
    assert answer.text == "The result is 2.8."
    assert answer.response_metadata["model_name"] == "scripted-fake"


class Recording(ScriptedChatModel):
    options: dict = {}  # noqa: RUF012

    def _stream(self, messages, stop=None, run_manager=None, **options):
        self.options = options
        return super()._stream(messages, stop, **options)


@pytest.mark.parametrize(("choice", "sent"), [("add", "add"), ("any", "required"), ("none", None)])
def test_the_options_reach_the_model(serving, choice, sent):
    serving(model := Recording(["Hi."]))
    client = ChatOpenAI(model="x", temperature=0.5, max_tokens=9)
    client.bind_tools([step5.add], tool_choice=choice).invoke("Go")
    assert model.options.get("tool_choice") == sent
    assert ("tools" in model.options) == (sent is not None)
    assert (model.options["temperature"], model.options["max_tokens"]) == (0.5, 9)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("method", ["json_schema", "function_calling", "json_mode"])
def test_structured_output(serving, method, streaming):
    limit = {"requests": 9, "period": "day"}
    reply = call("answer", json=limit) if method == "json_mode" else call("RateLimit", **limit)
    serving(ScriptedChatModel([reply]))
    model = ChatOpenAI(model="x", streaming=streaming)
    assert model.with_structured_output(RateLimit, method=method).invoke("Go") == RateLimit(**limit)


def test_an_agent_calls_tools_and_then_gives_a_typed_answer(serving):
    def answer(sent):
        return call("RateLimit", requests=int(float(sent.results[0])), period="day")

    thinking_aloud = call("add", a=4, b=5).model_copy(update={"content": "First, add."})
    serving(ScriptedChatModel([thinking_aloud, answer]))
    typed = ProviderStrategy(RateLimit)
    agent = create_agent(ChatOpenAI(model="x"), [step5.add], response_format=typed)
    assert agent.invoke({"messages": HELLO})["structured_response"].requests == 9


def test_embeddings_of_texts_and_of_token_numbers(serving, monkeypatch):
    serving(ScriptedChatModel([]))
    texts = ["token bucket", "요청 한도"]
    expected = [pytest.approx(vector) for vector in embedding_model().embed_documents(texts)]
    assert OpenAIEmbeddings(check_embedding_ctx_length=False).embed_documents(texts) == expected

    letters = SimpleNamespace(decode=lambda tokens: "".join(map(chr, tokens)))
    monkeypatch.setattr("tiktoken.get_encoding", lambda name: letters)
    embed = openai.OpenAI().embeddings.create
    reply = embed(model="x", input=[list(map(ord, t)) for t in texts], encoding_format="float")
    assert (reply.model, [item.embedding for item in reply.data]) == ("the-embedder", expected)
    with pytest.raises(openai.BadRequestError, match="dimensions"):
        embed(model="x", input="a", dimensions=3)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "scripted"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "tool", "content": "7"}]}, "format"),
        ({"n": 2}, "n: "),
        ({"tools": [{"type": "web_search"}]}, "tools.0"),
    ],
)
def test_a_bad_request_is_explained(serving, fields, said, stream):
    serving(build_app())
    with pytest.raises(openai.BadRequestError, match=said):
        create(stream=stream, **fields)


def test_no_request_is_a_server_error(serving):
    url = serving(ScriptedChatModel({"Hello": ["Hi."]}))
    rng = random.Random(3)
    values = [None, 0, -1, "", "x", [], [None], [{}], {}, {"type": "x"}, [{"function": 1}]]
    with httpx.Client(base_url=url) as http:
        for _ in range(150):
            message = {"role": rng.choice(["user", "assistant", "tool"]), "content": "Hello"}
            message[rng.choice(["role", "content", "tool_calls", "name"])] = rng.choice(values)
            field = rng.choice(["tools", "tool_choice", "response_format", "stop", "max_tokens"])
            odd_field = {"messages": HELLO, field: rng.choice(values)}
            body = rng.choice([{"messages": [message]}, odd_field])
            reply = http.post("/chat/completions", json=body)
            assert reply.status_code == 200 or reply.json()["error"]["message"], body
            assert reply.status_code < 500, body


def test_an_overflow_becomes_langchains_own_error(serving):
    def overflow(sent):
        raise ContextOverflowError("Too long.")

    serving(ScriptedChatModel([overflow]))
    with pytest.raises(ContextOverflowError, match="LLM_CONTEXT_TOKENS"):
        ChatOpenAI(model="x").invoke("Go")


def test_a_failure_in_mid_stream_is_an_error(serving):
    class Breaks(ScriptedChatModel):
        def _stream(self, *_, **__):
            yield ChatGenerationChunk(message=AIMessageChunk(content="Half"))
            raise RuntimeError("broke")

    serving(Breaks([]))
    with pytest.raises(openai.APIError, match="broke"):
        list(create(stream=True))


@pytest.mark.parametrize(("stream", "text"), [(False, "a"), (True, ""), (True, "a")])
def test_a_client_that_leaves_stops_its_run(serving, stream, text):
    started, stopped = threading.Event(), threading.Event()

    class Endless(ScriptedChatModel):
        async def _astream(self, *_, **__):
            try:
                started.set()
                yield ChatGenerationChunk(message=AIMessageChunk(content=text))
                await asyncio.sleep(60)
            finally:
                stopped.set()

    url = httpx.URL(serving(Endless([])))
    body = json.dumps({"messages": HELLO, "stream": stream})
    with socket.create_connection((url.host, url.port)) as client:
        head = (
            f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        )
        client.sendall(f"{head}\r\n\r\n{body}".encode())
        assert started.wait(20) and not stopped.is_set()
    assert stopped.wait(20)


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/chat/completions", {"headers": {"Origin": "https://example.com"}}, 403),
        ("/chat/completions", {"headers": {"Host": "example.com"}}, 403),
        ("/chat/completions", {"content": b" " * 4_000_001}, 413),
        ("/chat/completions", {"content": b"{"}, 400),
        ("/responses", {}, 404),
    ],
)
def test_refusals_have_openais_shape(serving, path, options, status):
    reply = httpx.post(serving(ScriptedChatModel([])) + path, **options)
    assert (reply.status_code, reply.json()["error"]["type"]) == (status, "invalid_request_error")


def test_a_hosted_model_in_the_settings_is_never_served(gateway, monkeypatch):
    monkeypatch.setattr("agentsteps.models.embedded.prepare", lambda: None)
    assert build_app().state.models.chat._llm_type == "agentsteps-local"


@pytest.mark.real_model
def test_the_embedded_model_calls_a_tool_and_gives_json(serving):
    serving(build_app())
    model = ChatOpenAI(model="gpt-4o-mini")
    [asked] = model.bind_tools([step5.multiply]).invoke("What is 31 times 17?").tool_calls
    assert sorted(asked["args"].values()) == [17, 31]
    limit = model.with_structured_output(RateLimit).invoke("Extract the limit: 20 calls a day.")
    assert limit == RateLimit(requests=20, period="day")
