"""Long-term memory: a Store keeps facts about a user, outside every thread.

Read after memory.py and prebuilt_agent.py. A checkpointer remembers one conversation, and a new
thread starts empty. A Store is a small database that all threads share.

    python extras/long_term_memory.py
    python extras/long_term_memory.py --chat      each message starts a new thread
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, dynamic_prompt
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore

from prebuilt_agent import safeguards

SYSTEM = "You are a concise assistant. Answer in one sentence."
QUESTIONS = (
    "Remember that my server is named Pelican.",
    "What is my server named?",
    "Forget the name of my server.",
)


# The "runtime context" is data that your code passes to a run. The model cannot see or change it.
# So the user's id goes here, and never in a tool's arguments, where the model could name anyone.
@dataclass
class Context:
    user_id: str = "guest"


def namespace(context: Context | None) -> tuple[str, str]:
    """A namespace is like a folder. Its parts cannot contain ".", so we encode the id as hex."""
    return ("facts", (context or Context()).user_id.encode().hex())


def facts(store: Any, context: Context | None) -> dict[str, str]:
    items = store.search(namespace(context), limit=100)  # the default limit is only 10
    return {item.key: item.value["fact"] for item in items}


# LangChain fills in a ToolRuntime argument itself, and leaves it out of the tool's schema.
@tool
def save_fact(topic: str, fact: str, runtime: ToolRuntime[Any]) -> str:
    """Save a fact that the user has just told you, under a short topic. Not for questions."""
    assert runtime.store
    runtime.store.put(namespace(runtime.context), topic, {"fact": fact})  # replaces an older one
    return "Saved."


@tool
def delete_fact(topic: str, runtime: ToolRuntime[Any]) -> str:
    """Delete a saved fact, when the user asks you to forget it."""
    assert runtime.store
    if topic not in (saved := facts(runtime.store, runtime.context)):
        return f"Nothing was deleted. The saved topics are {list(saved)}."
    runtime.store.delete(namespace(runtime.context), topic)
    return "Deleted."


@dynamic_prompt  # middleware that writes the system message, before each call of the model
def recall(request: ModelRequest[Any]) -> str:
    saved = facts(request.runtime.store, request.runtime.context)
    return f"{SYSTEM} Answer questions with no tool, from these saved facts: {saved or 'none'}"


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    store: BaseStore | None = None,
) -> CompiledStateGraph[Any, Any]:
    return create_agent(
        model,
        [save_fact, delete_fact],
        middleware=[recall, *safeguards()],
        context_schema=Context,
        checkpointer=checkpointer,
        store=store or InMemoryStore(),
    )


def ask(graph: CompiledStateGraph[Any, Any], question: str, user: str = "ana") -> str:
    config: RunnableConfig = {"configurable": {"thread_id": str(uuid4())}}
    show(f"({user}, in a new thread)", message := HumanMessage(question))
    new = {"messages": [message]}
    events = graph.stream(new, config, context=Context(user), stream_mode=["messages", "updates"])
    return show_run(events)[-1].text


def check(answer: str, otherwise: str = "It does not give the name.") -> None:
    show("It knows the name." if "pelican" in answer.lower() else otherwise)


def demo(model: BaseChatModel) -> None:
    heading("With only a checkpointer, a fact stays in the thread where it was said")
    graph: Any = create_agent(model, system_prompt=SYSTEM, checkpointer=InMemorySaver())
    ask(graph, QUESTIONS[0])
    check(ask(graph, QUESTIONS[1]))

    with TemporaryDirectory() as folder:
        path = str(Path(folder, "facts.sqlite"))
        heading("With a Store, and a tool that writes to it")
        with SqliteStore.from_conn_string(path) as store:
            store.setup()  # makes its tables
            ask(build_graph(model, InMemorySaver(), store), QUESTIONS[0])
            show(f"The Store holds: {facts(store, Context('ana')) or 'nothing'}")

        heading("As after a restart: a new agent opens the file, and two users ask")
        with SqliteStore.from_conn_string(path) as store:
            graph = build_graph(model, InMemorySaver(), store)
            check(ask(graph, QUESTIONS[1], "ana"))
            check(ask(graph, QUESTIONS[1], "ben"), "Correct: ben does not get ana's fact.")

            heading("Deleting a fact. Check the Store: a model may only say that it deleted it")
            ask(graph, QUESTIONS[2])
            show(f"The Store holds: {facts(store, Context('ana')) or 'nothing'}")
            show("Old threads keep what was said. checkpointer.delete_thread(id) erases one.")

    insight("A checkpointer remembers a thread. A Store remembers a user, across threads.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
