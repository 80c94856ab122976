"""Write: a memory that survives a restart.

After extras/memory.py; about 10 minutes.

`ask` simulates one whole run of a program: it builds its graph, answers and exits.

Goal: a later `ask` with the same database file and thread continues the conversation.

    python learn.py check memory_restart
    python learn.py hint memory_restart
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph


def ask(model: BaseChatModel, database: str, thread: str, question: str) -> str:
    """`database` is the path of a SQLite file, which may not exist yet."""
    builder = StateGraph(MessagesState)
    builder.add_node("chatbot", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "chatbot")
    builder.add_edge("chatbot", END)
    # TODO: keep the state in the database, under this thread.
    state = builder.compile().invoke({"messages": [HumanMessage(question)]})
    return state["messages"][-1].text
