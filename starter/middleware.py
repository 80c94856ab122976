"""What happens around each model call: what the model is sent, and which replies are valid."""

import logging
from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, hook_config
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.store.base import SearchItem

HISTORY_BYTES = 6000  # these two suit a small model: raise them for yours
RESULT_CHARACTERS = 3000
CUT_OFF = ("length", "max_tokens", "MAX_TOKENS")  # each provider has its own word
UNKNOWN = "The run stopped before this call had a result. Its outcome is unknown."
REMINDER = "Give your final answer in the Answer format."
TOO_EARLY = "Not accepted. Read the results of your other calls, then answer."


class NoAnswerError(Exception):
    """The run ended without a typed answer."""


class PrepareRequest(AgentMiddleware):
    """Sends the model the user's saved facts and the latest turns. The thread is not changed."""

    def wrap_model_call(self, request: Any, handler: Callable) -> Any:
        namespace = request.runtime.context.namespace("facts")
        return handler(prepare(request, request.runtime.store.search(namespace, limit=20)))

    async def awrap_model_call(self, request: Any, handler: Callable) -> Any:
        namespace = request.runtime.context.namespace("facts")
        facts = await request.runtime.store.asearch(namespace, limit=20)
        return await handler(prepare(request, facts))


def prepare(request: ModelRequest, facts: list[SearchItem]) -> ModelRequest:
    system = request.system_message.text if request.system_message else ""
    if facts:
        system += "\n\nWhat the user has told you before:"
        system += "".join(f"\n- {item.key}: {item.value['fact']}" for item in facts)
    messages = latest_turns(tidy_results(request.messages))
    return request.override(system_message=SystemMessage(system), messages=messages)


def tidy_results(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Cut huge results, and add those that a crash left out: providers want one for each call."""
    answered = {m.tool_call_id for m in messages if m.type == "tool"}
    tidy: list[AnyMessage] = []
    for message in messages:
        if message.type == "tool" and len(message.text) > RESULT_CHARACTERS:
            cut = message.text[:RESULT_CHARACTERS] + " [... cut]"
            message = message.model_copy(update={"content": cut})
        calls = [c for c in getattr(message, "tool_calls", []) if c["id"] not in answered]
        tidy += [message, *(ToolMessage(UNKNOWN, tool_call_id=c["id"]) for c in calls)]
    return tidy


def latest_turns(messages: list[AnyMessage]) -> list[AnyMessage]:
    """As many whole turns as fit, and always the current one."""
    start, size = 0, 0
    for number, message in reversed(list(enumerate(messages))):
        size += len(f"{message.text}{getattr(message, 'tool_calls', '')}".encode())
        if start and size > HISTORY_BYTES:
            break
        if message.type == "human" and message.name != "reminder":
            start = number
    return messages[start:]


class RequireAnswer(AgentMiddleware):
    """Every run ends with a typed answer or an error. By itself, create_agent may give None."""

    def before_agent(self, state: Any, runtime: Any) -> dict:
        return {"structured_response": None}  # forget the last turn's answer

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict | None:
        reply = next(m for m in reversed(state["messages"]) if m.type == "ai")
        if any(value in CUT_OFF for value in reply.response_metadata.values()):
            raise NoAnswerError("The model's reply was cut off at its length limit.")
        if state["structured_response"] is None and not reply.tool_calls:  # plain text, or nothing
            return {"messages": [HumanMessage(REMINDER, name="reminder")], "jump_to": "model"}
        if state["structured_response"] is not None and len(reply.tool_calls) > 1:
            # It answered and called a tool in one reply, so it may say "done" too early.
            receipt = next(m for m in reversed(state["messages"]) if m.name == "Answer")
            refusal = receipt.model_copy(update={"content": TOO_EARLY, "status": "error"})
            return {"messages": [refusal], "structured_response": None}
        return None

    def after_agent(self, state: Any, runtime: Any) -> None:
        if state["structured_response"] is None:
            raise NoAnswerError("A tool or a middleware ended the run before the model answered.")


def report_error(error: Exception, request: Any) -> str:
    """The model reads only the type of a tool's error, since the text may hold a secret."""
    logging.error("The tool %s failed", request.tool_call["name"], exc_info=error)
    return f"The tool failed: {type(error).__name__}"
