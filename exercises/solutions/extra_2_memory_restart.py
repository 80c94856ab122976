"""Write: a memory that survives a restart.

After extras/memory.py; about 10 minutes.

`ask` simulates one whole run of a program: it builds its graph, answers and exits.

Goal: a later `ask` with the same database file and thread continues the conversation.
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
    # --- starter
    # # TODO: keep the state in the database, under this thread.
    # state = builder.compile().invoke({"messages": [HumanMessage(question)]})
    # --- solution
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    with SqliteSaver.from_conn_string(database) as checkpointer:
        graph = builder.compile(checkpointer=checkpointer)
        state = graph.invoke({"messages": [HumanMessage(question)]}, config)
    # --- end
    return state["messages"][-1].text


# Why it works: the conversation lives in the checkpointer, not in the graph or the model. Any new
# graph that opens the same file and names the same thread continues where the last one stopped.
