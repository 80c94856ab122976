"""Long chats: replace the old turns with a summary, so that each turn stays cheap.

Read after memory.py and prebuilt_agent.py. The model reads the whole thread on every turn, so
each turn costs more than the last, until the thread no longer fits in the context window.

    python extras/long_chats.py
    python extras/long_chats.py --chat       the first summary comes at your sixth message
"""

import sqlite3
from contextlib import closing
from typing import Annotated, Any, TypedDict

from agentsteps import chat_model, heading, insight, run_lesson, show

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, trim_messages
from langchain_core.runnables import RunnableConfig
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph

from _sample_chat import EARLIER
from prebuilt_agent import ask, safeguards

SYSTEM = SystemMessage("You are a support agent. Answer in one sentence.")
QUESTIONS = ("My account number is 7294.", "What is my account number?")
SUMMARY_PROMPT = (
    "Summarise this chat in under 40 words. Keep each name and number that the user gave about "
    "themselves.\n\n{messages}"
)
THREAD: RunnableConfig = {"configurable": {"thread_id": "my chat"}}


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    # At 10 messages, the model summarises all but the last 2. The summary replaces them in the
    # saved thread. These numbers are tiny: a real trigger might be ("tokens", 4000).
    summarise = SummarizationMiddleware(
        model, trigger=("messages", 10), keep=("messages", 2), summary_prompt=SUMMARY_PROMPT
    )
    middleware = [summarise, *safeguards()]
    return create_agent(
        model, system_prompt=SYSTEM, middleware=middleware, checkpointer=checkpointer
    )


def check(reply: BaseMessage) -> None:
    tokens = (getattr(reply, "usage_metadata", None) or {}).get("input_tokens", "uncounted")
    verdict = "gives" if "7294" in reply.text else "does not give"
    show(f"It read {tokens} tokens, and {verdict} the number.")


# Threads also fill the disk: every checkpoint saves the whole list of messages again.
# A DeltaChannel (in beta) saves only the updates, and replays them when the thread is read.
def add_all(messages: Any, updates: Any) -> Any:
    for update in updates:
        messages = add_messages(messages, update)
    return messages


class DeltaState(TypedDict):
    messages: Annotated[list, DeltaChannel(add_all)]


def measure(state_type: type, turns: int) -> str:
    """Save a chat in SQLite. It needs no model: the one node repeats the question."""
    builder: StateGraph = StateGraph(state_type)
    builder.add_node("echo", lambda state: {"messages": [("ai", state["messages"][-1].text)]})
    builder.add_edge(START, "echo")
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        graph = builder.compile(checkpointer=SqliteSaver(database))
        for _ in range(turns):
            graph.invoke({"messages": [HumanMessage("word " * 200)]}, THREAD)
        count = len(graph.get_state(THREAD).values["messages"])
        return f"{count} messages take {len(database.serialize()) // 1000} kB"


def demo(model: BaseChatModel) -> None:
    chat = [*EARLIER, HumanMessage(QUESTIONS[1])]
    heading("Send everything: it works, but the cost grows with every turn")
    show(chat[0], f"... {len(chat) - 2} more messages of an invented chat ...", chat[-1])
    show(reply := model.invoke([SYSTEM, *chat]))
    check(reply)

    heading("Trim: send only the last three messages. It is cheap, but the start is lost")
    recent = trim_messages(chat, max_tokens=3, token_counter=len, start_on="human")
    show(reply := model.invoke([SYSTEM, *recent]))
    check(reply)

    heading("Summarise: one more model call now, and every later turn reads less")
    graph = build_graph(model, InMemorySaver())
    graph.update_state(THREAD, {"messages": EARLIER})  # as if that chat had taken place here
    check(ask(graph, QUESTIONS[1])[-1])
    show(f"The thread now holds {len(graph.get_state(THREAD).values['messages'])} messages.")

    heading("On disk, twice the turns take about four times the space, except with DeltaChannel")
    for name, state_type in [("add_messages", MessagesState), ("DeltaChannel", DeltaState)]:
        show(f"{name}: {measure(state_type, 15)}, and {measure(state_type, 30)}.")

    insight("Trimming drops the oldest messages. A summary keeps what its prompt asks for.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
