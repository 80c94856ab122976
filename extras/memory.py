"""Memory: a checkpointer saves the state after every step, under a thread's id.

Read after step 5. A thread is one conversation, and a checkpoint is one saved state of it. We use
step 5's graph unchanged, and get follow-up questions, separate users, restarts and crash recovery.

    python extras/memory.py
    python extras/memory.py --chat
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph.state import CompiledStateGraph

import step5_react_agent as step5

QUESTIONS = ("What is 3 + 4?", "Multiply that by 2.")


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    """Step 5's graph, whose last line is builder.compile(checkpointer=checkpointer)."""
    return step5.build_graph(model, checkpointer)


def thread(name: str) -> RunnableConfig:
    return {"configurable": {"thread_id": name}}


def ask(graph: CompiledStateGraph, question: str, name: str = "my chat") -> list[BaseMessage]:
    # We send only the new message. The checkpointer supplies the thread's earlier ones.
    message = HumanMessage(question)
    show(message)
    new = {"messages": [message]}
    return show_run(graph.stream(new, thread(name), stream_mode=["messages", "updates"]))


def check(messages: list[BaseMessage], number: int) -> None:
    reached = re.search(rf"\b{number}\b", messages[-1].text)
    show(f"It reached {number}." if reached else f"It did not reach {number}.")


def forget_and_remember(model: BaseChatModel) -> None:
    heading("Without a checkpointer, each question starts from nothing")
    graph = build_graph(model)
    ask(graph, QUESTIONS[0])
    check(ask(graph, QUESTIONS[1]), 14)

    heading("With a checkpointer, the conversation continues")
    graph = build_graph(model, InMemorySaver())
    ask(graph, QUESTIONS[0], "first")
    check(ask(graph, QUESTIONS[1], "first"), 14)

    heading("Another thread_id is another conversation")
    ask(graph, "What is 20 + 5?", "second")
    for name in ("first", "second"):
        saved = graph.get_state(thread(name)).values["messages"]
        show(f"Thread {name!r} holds the questions {[m.text for m in saved if m.type == 'human']}")

    heading("The second thread's checkpoints: one for each step")
    for checkpoint in reversed(list(graph.get_state_history(thread("second")))):  # oldest first
        count = len(checkpoint.values["messages"])
        show(f"messages: {count}, next: {', '.join(checkpoint.next) or 'nothing'}")


@tool("multiply")
def crashing_multiply(a: float, b: float) -> float:
    """Multiply a by b."""
    raise SystemExit  # simulates a crash: unlike a tool error, this ends the whole program


def crash_and_resume(model: BaseChatModel, path: str) -> None:
    heading("InMemorySaver loses its data at exit. So we save this run in SQLite, and crash it")
    try:
        with SqliteSaver.from_conn_string(path) as saver:
            tools = [step5.add, crashing_multiply, step5.divide]
            ask(step5.build_graph(model, saver, tools), "Add 5 and 6, then multiply the sum by 3.")
        show("The model never called multiply, so nothing crashed.")
    except SystemExit:
        show("Crashed, inside multiply. Only the file is left.")

    heading("As after a restart: a new graph opens the file")
    with SqliteSaver.from_conn_string(path) as saver:
        graph = build_graph(model, saver)
        saved = graph.get_state(thread("my chat"))
        show(f"It finds {len(saved.values['messages'])} messages. Next to run: {list(saved.next)}")
        # None, in place of an input, means "resume". Steps that finished do not run again.
        show_run(graph.stream(None, thread("my chat"), stream_mode=["messages", "updates"]))
        check(graph.get_state(thread("my chat")).values["messages"], 33)


def demo(model: BaseChatModel) -> None:
    forget_and_remember(model)
    with TemporaryDirectory() as folder:
        crash_and_resume(model, str(Path(folder, "threads.sqlite")))
    insight("The model still remembers nothing. The checkpointer does, one thread at a time.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
