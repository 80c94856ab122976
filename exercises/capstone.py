"""Capstone: an agent with your own tool and your own documents.

On the short path. After step 6; about 15 minutes.

Goal: do the four TODOs. The check uses a scripted model. Once it passes, it prints the commands
that run your agent on a real one, in the terminal and in the live view.

    python learn.py check capstone
    python learn.py hint capstone
"""

from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from agentsteps import chat_model, run_lesson
from agentsteps.guards import check_reply, fit_history
from step5_react_agent import ask, rounds_used
from step6_rag import build_retriever

# TODO 1: make the folder exercises/my_documents and put notes or PDFs in it. Git ignores it.
# Then say in ABOUT what they are about, so that the model knows when to search.
DOCUMENTS = Path(__file__).parent / "my_documents"
ABOUT = ""


# TODO 2: write a tool for something that a model is bad at. Write it with a plain `def`, and do
# not use the network. Set MY_TOOL to it. The check will call it with your two EXAMPLES of its
# arguments, such as [{"price": 10}, {"price": 25}].
MY_TOOL = None
EXAMPLES = []

# TODO 3: one question that your documents answer, and one that your tool does.
QUESTIONS = ()

SYSTEM = SystemMessage("Use a tool whenever one fits. Answer briefly, from what it returns.")


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    retriever: Runnable | None = None,
) -> CompiledStateGraph:
    documents = retriever or build_retriever(DOCUMENTS)

    @tool(description=f"Find the answer to any factual question in the user's documents: {ABOUT}.")
    def search_documents(query: str) -> str:
        found = [d for d in documents.invoke(query) if d.metadata.get("relevant", True)]
        passages = [f"[{d.metadata['source']}]\n{d.page_content}" for d in found]
        return "\n\n".join(passages) or "Nothing relevant was found."

    def call_model(state: MessagesState) -> dict:
        if rounds_used(state["messages"]) >= 6:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        reply = model.bind_tools(tools).invoke(fit_history([SYSTEM, *state["messages"]]))
        return {"messages": [check_reply(reply)]}

    builder = StateGraph(MessagesState)
    # TODO 4: list both tools, and add the nodes and edges. A tool's error should reach the model.
    tools = []
    builder.add_edge(START, END)
    return builder.compile(checkpointer=checkpointer)


def demo(model: BaseChatModel) -> None:
    graph = build_graph(model)
    for question in QUESTIONS:
        ask(graph, question)


if __name__ == "__main__":
    run_lesson(chat_model, demo, ask, build_graph, build_retriever)
