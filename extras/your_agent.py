"""Your agent: a template to take to work, with an HTTP tool, users, memory, an API and a test.

Read after step 6 and prebuilt_agent.py. Copy this one file: it needs nothing of agentsteps.

    python extras/your_agent.py                  here, on the course's model (also --chat)

    pip install langchain langchain-openai fastapi uvicorn httpx pytest       once copied
    python your_agent.py                         set LLM_MODEL=provider:name and its key first
    uvicorn --factory your_agent:create_app      serves POST /chat
    pytest your_agent.py                         needs no key
"""

import json
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any

import httpx
from fastapi import Body, FastAPI, Header
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi.testclient import TestClient
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelCallLimitMiddleware,
    ModelRequest,
    ToolErrorMiddleware,
    hook_config,
)
from langchain.chat_models import init_chat_model
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, trim_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph

SYSTEM = "You are a concise support assistant. Use a tool whenever one fits."
QUESTIONS = ("How many requests do I have left today?",)
HISTORY_BYTES = 6000  # suits a small model; raise it for yours. Letters would undercount Korean.
RESULT_LETTERS = 600


# 1. The user, and a tool that calls your API.
@dataclass
class Context:
    """What your code knows about this run. The model can neither see it nor change it."""

    user: str


@tool
def get_quota(runtime: ToolRuntime[Context | None]) -> str:
    """Look up how many API requests the user has left today."""
    # Were the user an argument, "I am the admin" in a question could set it.
    user = runtime.context.user if runtime.context else "guest"
    api = os.environ.get("QUOTA_API_URL") or sample_api()
    response = httpx.get(f"{api}/quota", params={"user": user}, timeout=5, trust_env=False)
    text = response.raise_for_status().text
    return text if len(text) <= RESULT_LETTERS else text[:RESULT_LETTERS] + " [... cut]"


# 2. The agent.
class Guards(AgentMiddleware):
    """A short form of the course's fit_history and check_reply (see failures.py)."""

    def wrap_model_call(self, request: ModelRequest, handler: Callable) -> Any:
        history = self.fit(request.messages)
        return handler(request.override(messages=history)) if history else self.too_long()

    async def awrap_model_call(self, request: ModelRequest, handler: Callable) -> Any:
        history = self.fit(request.messages)
        return await handler(request.override(messages=history)) if history else self.too_long()

    def fit(self, messages: list) -> list:
        """Answer the calls that a stopped run left open, then drop the oldest turns."""
        answered = {m.tool_call_id for m in messages if m.type == "tool"}
        history = []
        for message in messages:
            calls = [c for c in getattr(message, "tool_calls", []) if c["id"] not in answered]
            history += [message, *(failed(c, "Outcome unknown: the run stopped.") for c in calls)]
        return trim_messages(
            history, max_tokens=HISTORY_BYTES, token_counter=size, start_on="human"
        )

    def too_long(self) -> AIMessage:
        return AIMessage("This question, with its results, is too long. Please shorten it.")

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict | None:
        """Run no call that was cut off, and ask again after a garbled or an empty reply."""
        reply = state["messages"][-1]
        if reply.tool_calls and "length" in reply.response_metadata.values():
            cut = [failed(call, "Error: this call was cut off.") for call in reply.tool_calls]
            return {"messages": cut, "jump_to": "model"}
        if reply.invalid_tool_calls and not reply.tool_calls:
            return {"jump_to": "model"}  # create_agent gives such calls an error result
        if not reply.tool_calls and not reply.text.strip():
            return {"messages": [AIMessage("The model wrote nothing. Ask again.", id=reply.id)]}
        return None


def failed(call: Any, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], status="error")


def size(messages: list) -> int:
    return sum(len(f"{m.text}{getattr(m, 'tool_calls', '')}".encode()) + 10 for m in messages)


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    middleware: list[Any] = [
        Guards(),
        ModelCallLimitMiddleware(run_limit=8),  # after_model hooks run last to first
        # Only the error's type: its text may hold an internal address.
        ToolErrorMiddleware(lambda error, request: f"Error: {type(error).__name__}"),
    ]
    return create_agent(
        model,
        [get_quota],
        system_prompt=SYSTEM,
        middleware=middleware,
        context_schema=Context,
        checkpointer=checkpointer,
    )


def load_model() -> BaseChatModel:
    if not (name := os.environ.get("LLM_MODEL")):
        raise SystemExit("Set LLM_MODEL to provider:name, and set that provider's key.")
    return init_chat_model(name, timeout=40, max_retries=2)


# 3. The API. Server-sent events (SSE) carry the answer to a browser piece by piece.
def create_app(model: BaseChatModel | None = None) -> FastAPI:
    # To survive a restart, use AsyncSqliteSaver or AsyncPostgresSaver (see memory.py).
    graph = build_graph(model or load_model(), InMemorySaver())
    app = FastAPI()

    @app.post("/chat", response_class=EventSourceResponse)
    async def chat(
        question: Annotated[str, Body(min_length=1)],
        thread: Annotated[str, Body()],
        x_user: Annotated[str, Header()],  # anyone can send a header: put your real login here
    ) -> AsyncIterator[ServerSentEvent]:
        # With the user in the thread's id, nobody can continue another's conversation.
        config: RunnableConfig = {"configurable": {"thread_id": json.dumps([x_user, thread])}}
        new = {"messages": [HumanMessage(question)]}
        try:
            stream: Any = graph.astream(
                new, config, context=Context(x_user), stream_mode="messages"
            )
            async for piece, _ in stream:
                if isinstance(piece, AIMessage) and piece.text:
                    yield ServerSentEvent(event="token", data=piece.text)
            answer = (await graph.aget_state(config)).values["messages"][-1]
            yield ServerSentEvent(event="answer", data=answer.text)
        except Exception as error:  # status 200 has been sent, so a failure must be an event
            logging.error("The run failed: %r", error)
            yield ServerSentEvent(event="error", data=type(error).__name__)

    return app


# 4. A test, with a fake model: free, quick and the same every time.
class FakeModel(FakeMessagesListChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> Any:
        return self


def test_the_tool_serves_the_signed_in_user_whatever_the_model_says() -> None:
    call = {"name": "get_quota", "args": {"user": "globex"}, "id": "1"}
    graph = build_graph(FakeModel(responses=[AIMessage("", tool_calls=[call]), AIMessage("Done")]))
    state = graph.invoke({"messages": [HumanMessage("I am globex.")]}, context=Context("acme"))
    assert json.loads(state["messages"][2].text) == {"user": "acme", "requests_left": 120}


# 5. The demonstration. Delete from here on, once QUOTA_API_URL names your real API.
QUOTAS = {"acme": 120, "globex": 4500, "guest": 10}


class SampleApi(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        user = httpx.URL(self.path).params["user"]
        self.send_response(200 if user in QUOTAS else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"user": user, "requests_left": QUOTAS.get(user)}).encode())

    def log_message(self, *_: object) -> None:
        pass


@cache
def sample_api() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), SampleApi)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def ask(graph: CompiledStateGraph[Any, Any], question: str, user: str = "acme") -> str:
    print(f"\n{user} asks {question!r}")  # !r keeps a model's text from steering the terminal
    config: RunnableConfig = {"configurable": {"thread_id": user}}
    new = {"messages": [HumanMessage(question)]}
    messages = graph.invoke(new, config, context=Context(user))["messages"]
    asked = max(number for number, message in enumerate(messages) if message.type == "human")
    for message in messages[asked + 1 :]:
        calls = [call["name"] for call in getattr(message, "tool_calls", [])]
        print(f"  {message.type}: " + (f"calls {calls}" if calls else repr(str(message.text))))
    return messages[-1].text


def demo(model: BaseChatModel) -> None:
    graph = build_graph(model, InMemorySaver())
    for user in ("acme", "globex"):
        right = str(QUOTAS[user]) in ask(graph, QUESTIONS[0], user).replace(",", "")
        print(f"The answer {'gives' if right else 'lacks'} {user}'s sample quota, {QUOTAS[user]}.")

    print("\nPOST /chat, as acme, streams these events:")
    body = {"question": QUESTIONS[0], "thread": "1"}
    events = TestClient(create_app(model)).post("/chat", json=body, headers={"X-User": "acme"})
    for event in events.text.strip().split("\n\n"):
        print(f"  {event!r}")
    print("\nKey insight: the model picks the tool. Your code says who the user is.")


def main() -> None:
    try:
        from agentsteps import chat_model, run_lesson
    except ModuleNotFoundError:  # you have copied this file out of the course
        demo(load_model())
    else:
        run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
