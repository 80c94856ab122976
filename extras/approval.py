"""Approval: interrupt() pauses a graph, so that a person can decide before a tool acts.

Read after step 5 and memory.py. A tool that changes something should wait for a person's approval.
This is called "human in the loop". The pause is a saved checkpoint, so it can last for days.

    python extras/approval.py                                    we make the decisions
    python extras/approval.py "Set the limit of initech to 5."   you make them
    python extras/approval.py --chat
"""

import json
import sys
from typing import Any

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run
from agentsteps.guards import check_reply, fit_history

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

import step5_react_agent as step5

QUESTIONS = ("Set the rate limit of customer acme to 5000 requests per minute.",)
THREAD: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
MAX_ROUNDS = 10
CHOICES = ["approve", "edit", "reject"]
CHANGES: list[tuple[str, int]] = []  # the tool's "side effects": changes outside the graph


@tool
def set_limit(customer: str, per_minute: int) -> str:
    """Change a customer's rate limit."""
    CHANGES.append((customer, per_minute))
    return f"The limit of {customer} is now {per_minute} requests per minute."


def review_and_run(state: MessagesState) -> dict:
    reply: Any = state["messages"][-1].model_copy(deep=True)
    risky = [call for call in reply.tool_calls if call["name"] == set_limit.name]
    # Any JSON works here. We use HumanInTheLoopMiddleware's format, so the live view shows buttons.
    request = {
        "action_requests": [
            {"name": c["name"], "args": c["args"], "description": set_limit.description}
            for c in risky
        ],
        "review_configs": [{"action_name": c["name"], "allowed_decisions": CHOICES} for c in risky],
    }
    # interrupt() ends the run here. On resuming, the node starts again from its first line,
    # and this time interrupt() returns the answer. So nothing above it may have side effects.
    decisions = interrupt(request)["decisions"] if risky else []

    refusals = {}
    for call, decision in zip(risky, decisions, strict=True):
        if decision["type"] == "edit":
            call["args"] = decision["edited_action"]["args"]
        elif decision["type"] != "approve":  # a call that does not run still needs a result
            text = f"The user rejected this, so nothing changed. {decision.get('message', '')}"
            refusals[call["id"]] = ToolMessage(text, tool_call_id=call["id"], status="error")
    allowed = [call for call in reply.tool_calls if call["id"] not in refusals]
    results = ToolNode([set_limit], handle_tool_errors=True).invoke(allowed) if allowed else {}
    # An edited reply keeps its id, so it replaces the old one: the history shows what really ran.
    edited = [reply] if reply != state["messages"][-1] else []
    return {"messages": [*edited, *refusals.values(), *results.get("messages", [])]}


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    """Step 5's graph, with review_and_run as its tool node."""

    def call_model(state: MessagesState) -> dict:
        if step5.rounds_used(state["messages"]) >= MAX_ROUNDS:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        history = fit_history([step5.SYSTEM, *state["messages"]])
        return {"messages": [check_reply(model.bind_tools([set_limit]).invoke(history))]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", review_and_run)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=checkpointer or InMemorySaver())  # a pause needs one


def run(graph: CompiledStateGraph, given: Any, config: RunnableConfig = THREAD) -> list[dict]:
    """Run until the end or a pause. Return the calls that wait for a decision."""
    show_run(graph.stream(given, config, stream_mode=["messages", "updates"]))
    pauses = graph.get_state(THREAD).interrupts
    return [action for pause in pauses for action in pause.value["action_requests"]]


def decide(action: dict) -> dict:
    show(f"Waiting for you: {action['name']} {json.dumps(action['args'], ensure_ascii=False)}")
    if not sys.stdin.isatty():
        return {"type": "reject", "message": "Nobody is at a terminal to approve it."}
    print("Type y to approve, n to reject, or a number to edit the limit: ", end="", flush=True)
    answer = sys.stdin.readline().strip()
    if answer.isdecimal():
        return edit(action, int(answer))
    return {"type": "approve" if answer.lower() in ("y", "yes") else "reject"}


def edit(action: dict, per_minute: int) -> dict:
    arguments = action["args"] | {"per_minute": per_minute}
    return {"type": "edit", "edited_action": {"name": action["name"], "args": arguments}}


def ask(graph: CompiledStateGraph, question: str) -> None:
    show(message := HumanMessage(question))
    waiting = run(graph, {"messages": [message]})
    for _ in range(MAX_ROUNDS):  # a model may ask again after every rejection
        if not waiting:
            break
        waiting = run(graph, Command(resume={"decisions": [decide(a) for a in waiting]}))
    show(f"Changes so far: {CHANGES}")


def demo(model: BaseChatModel) -> None:
    heading("Step 5's agent acts on whatever the model asks for")
    step5.ask(step5.build_graph(model, tools=[set_limit]), QUESTIONS[0])
    show(f"Changes, with no approval: {CHANGES}")
    CHANGES.clear()

    heading("With interrupt(), the run stops before the tool")
    graph = build_graph(model)
    show(message := HumanMessage(QUESTIONS[0]))
    waiting = run(graph, {"messages": [message]})
    if not waiting:
        show("The model asked for no change, so there is nothing to approve. Try another model.")
        return
    show(f"Paused. Changes so far: {CHANGES}")
    pause = graph.get_state(THREAD).config  # the thread's id, and this checkpoint's

    for title, decisions in [
        ("Reject", [{"type": "reject"} for _ in waiting]),
        ("Go back to the pause, and approve", [{"type": "approve"} for _ in waiting]),
        ("Go back once more, and edit the limit to 500", [edit(a, 500) for a in waiting]),
    ]:
        heading(title)
        # Running from an old checkpoint ("time travel") forks the thread there. The new branch
        # pauses again, and the old one stays saved. get_state_history() lists every checkpoint.
        run(graph, None, pause)
        again = run(graph, Command(resume={"decisions": decisions}))  # what interrupt() returns
        show(("It asks again, and we leave it waiting. " if again else "") + f"Changes: {CHANGES}")
    show("Going back restores the earlier messages. It does not undo what a tool did.")

    insight("Pause before the side effect: going back to a checkpoint cannot undo it.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
