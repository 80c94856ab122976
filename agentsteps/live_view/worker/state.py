"""Reading a thread's state, and building a run's input."""

from collections.abc import Iterable
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.pregel import Pregel
from langgraph.types import Interrupt, StateSnapshot

from agentsteps.base.errors import ExplainedError
from agentsteps.guards import pair_calls_with_results, was_cut_off
from agentsteps.live_view.worker.shape import input_form, is_chat
from agentsteps.live_view.worker.values import plain


def messages_in(state: StateSnapshot) -> list[BaseMessage]:
    try:
        return convert_to_messages(state.values["messages"])
    except KeyError, TypeError, ValueError, NotImplementedError:  # it is not a chat
        return []


def new_input(graph: Pregel, state: StateSnapshot, message: str | None, given: Any) -> Any:
    """A message is added to `messages`. In a graph with none, it fills the first text field."""
    if message is None and not (is_chat(graph) and isinstance(given, dict)):
        return given
    if not isinstance(given, dict | None):
        raise ExplainedError("With a message, `input` must be a JSON object.")
    given = given or {}
    if is_chat(graph):
        sent = given.get("messages", [])
        messages = [*unknown_outcomes(state), *(sent if isinstance(sent, list) else [sent])]
        return given | {"messages": messages + ([HumanMessage(message)] if message else [])}
    schema = input_form(graph)
    if "properties" not in schema:
        return message
    for name, field in schema["properties"].items():
        if field.get("type") == "string":
            return given | {name: message}
    raise ExplainedError('This graph takes no text. Fill in its form, or send {"input": {...}}.')


def unknown_outcomes(state: StateSnapshot) -> list[BaseMessage]:
    """Results for the calls that a stopped run left open. Providers reject a call without one."""
    history = messages_in(state)
    asked = max((i for i, m in enumerate(history) if not isinstance(m, ToolMessage)), default=0)
    answered = {m.tool_call_id for m in history[asked:] if isinstance(m, ToolMessage)}
    paired = pair_calls_with_results([*history[asked:], HumanMessage("the next question")])
    return [m for m in paired if isinstance(m, ToolMessage) and m.tool_call_id not in answered]


def outcome(
    graph: Pregel,
    state: StateSnapshot,
    before: list[BaseMessage],
    more: Iterable[Interrupt] = (),
) -> dict[str, Any]:
    """A graph's status, as the body of an `end` event. `before` holds the old messages."""
    interrupts = {i.id: i for i in (*more, *state.interrupts)}
    unfinished = list(state.next) or [task.name for task in state.tasks if task.interrupts]
    status = "waiting" if interrupts else "paused" if unfinished else "done"
    end = {"status": status, "next": unfinished, "interrupts": plain([*interrupts.values()])}
    end |= {"checkpoint_step": (state.metadata or {}).get("step"), "answer": None, "result": None}
    last = _last_ai_text(state) if interrupts else next(reversed(messages_in(state)), None)
    previous = next(reversed(before), None)
    is_new = _identity(last, messages_in(state)) != _identity(previous, before)
    if status != "paused" and isinstance(last, AIMessage | ToolMessage) and is_new:
        end |= {"answer": str(last.text), "cut_off": was_cut_off(last)}
        end["speaker"] = "notice" if last.name == "notice" and last.type == "ai" else last.type
        if last.type == "tool" and state.values.get("structured_response") is not None:
            end["structured"] = True  # create_agent closes a typed answer with a ToolMessage
    if status == "done":
        end["result"] = plain(_result(graph, state))
    return end


def _identity(last: BaseMessage | None, messages: list[BaseMessage]) -> Any:
    """Tells a repeated answer from the old one. Under operator.add, messages may have no id."""
    return last and (last.id or len(messages), last.text)


def _last_ai_text(state: StateSnapshot) -> BaseMessage | None:
    """What an agent said before it began to wait, which may be in a subgraph's state."""
    for task in state.tasks:
        if isinstance(task.state, StateSnapshot) and (found := _last_ai_text(task.state)):
            return found
    last = next(reversed(messages_in(state)), None)
    return last if isinstance(last, AIMessage) and last.text else None


def _result(graph: Pregel, state: StateSnapshot) -> Any:
    """The graph's output, without a chat's messages."""
    if isinstance(graph.output_channels, str):
        return state.values
    keys = [key for key in graph.output_channels if key != "messages" or not messages_in(state)]
    return {key: state.values[key] for key in keys if key in state.values} or None
