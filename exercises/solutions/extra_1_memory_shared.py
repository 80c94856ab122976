"""Fix: everyone shares one memory.

On the short path. After extras/memory.py; about 5 minutes.

Alice tells the help desk her account number. Then Bob asks "What is my account number?", and is
told Alice's.

Goal: each user's conversation is remembered, and no one else's model call ever sees it.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph


def build_graph(model: BaseChatModel) -> CompiledStateGraph:
    builder = StateGraph(MessagesState)
    builder.add_node("chatbot", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "chatbot")
    builder.add_edge("chatbot", END)
    return builder.compile(checkpointer=InMemorySaver())


def ask(graph: CompiledStateGraph, user: str, question: str) -> str:
    """One graph serves all the users."""
    # --- starter
    # config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    # --- solution
    config: RunnableConfig = {"configurable": {"thread_id": user}}
    # --- end
    return graph.invoke({"messages": [HumanMessage(question)]}, config)["messages"][-1].text


# Why it works: a checkpointer saves each state under its thread_id, and knows nothing of
# users. Who shares a memory is decided by that one string, so your server must choose it.
