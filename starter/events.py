"""Runs the agent, and reports what happens as server-sent events (SSE). The README lists them."""

import logging
from collections.abc import AsyncIterator
from typing import Any

from fastapi.sse import ServerSentEvent
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain_core.exceptions import ModelError, ModelTimeoutError
from langchain_core.messages import AIMessageChunk, AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command
from pydantic_core import from_json

from agent import Answer
from middleware import NoAnswerError
from tools import Context


async def run_agent(
    agent: Any, new: Any, config: RunnableConfig, context: Context
) -> AsyncIterator[ServerSentEvent]:
    """The last event is always `answer`, `paused` or `error`."""
    draft = Draft()
    # "sync" saves each step before the next starts: the approval before the tool. But each save
    # copies the whole thread, so a question's run is saved just once, when it ends or pauses.
    durability = "sync" if isinstance(new, Command) else "exit"
    try:
        async for mode, part in agent.astream(
            new, config, context=context, stream_mode=["messages", "updates"], durability=durability
        ):
            if mode == "messages" and part[1]["langgraph_node"] == "model":
                if text := draft.add(part[0]):
                    yield ServerSentEvent(event="token", data=text)
            elif mode == "updates" and isinstance(part.get("tools"), dict):
                for result in part["tools"].get("messages", []):
                    yield ServerSentEvent(event="tool", data=describe(result))
        state = await agent.aget_state(config)
        if state.interrupts:
            yield ServerSentEvent(event="paused", data=pauses(state))
        else:
            yield ServerSentEvent(event="answer", data=state.values["structured_response"])
    except Exception as error:  # status 200 has been sent, so a failure must be an event
        logging.exception("The run failed")
        data = {"type": type(error).__name__, "detail": explain(error)}
        yield ServerSentEvent(event="error", data=data)


def explain(error: Exception) -> str:
    """Other errors' text stays in the log, since it may hold a secret."""
    if isinstance(error, NoAnswerError | ModelCallLimitExceededError):
        return f"{error} Ask again in other words."
    if isinstance(error, ModelTimeoutError | TimeoutError):
        return "The model took too long. Try again, or raise MODEL_TIMEOUT in .env."
    if isinstance(error, ModelError):
        return "The model call failed. Check .env, and that the model's server is running."
    return "The run failed. The server's log has the cause."


def describe(message: AnyMessage) -> dict:
    """A search's artifact holds the passages found, to show as sources."""
    fields = message.model_dump(include={"type", "name", "tool_calls", "status", "artifact"})
    return {**fields, "text": message.text}


def pauses(state: Any) -> list[dict]:
    return [{"id": pause.id, "value": pause.value} for pause in state.interrupts]


class Draft:
    """The answer arrives as pieces of JSON. This picks out its text, to show as it is written."""

    def __init__(self) -> None:
        self.id: str | None = None
        self.json, self.sent, self.is_answer = "", 0, True

    def add(self, chunk: Any) -> str:
        if not isinstance(chunk, AIMessageChunk):
            return ""
        if chunk.id != self.id:  # a new reply
            self.id, self.json, self.sent, self.is_answer = chunk.id, "", 0, True
        self.json += chunk.text  # some providers write the JSON as text, others as a tool call
        for call in chunk.tool_call_chunks:
            if call["name"]:
                self.json, self.is_answer = "", call["name"] == Answer.__name__
            self.json += call["args"] or ""
        try:
            text = from_json(self.json, allow_partial="trailing-strings")["text"]
            new, self.sent = text[self.sent :], len(text)
        except ValueError, KeyError, TypeError:
            return ""
        return new if self.is_answer else ""
