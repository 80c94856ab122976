"""Fix: a graph that loses the conversation.

On the short path. After step 4; about 5 minutes.

This graph drafts an answer and then improves it. But the second node's model is never shown the
question, and the final state holds one message where there should be three.

Goal: the state keeps the question, the draft and the improved answer. Leave the nodes as they are.
"""

from typing import Annotated, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph


class State(TypedDict):
    # --- starter
    # messages: list[AnyMessage]
    # --- solution
    messages: Annotated[list[AnyMessage], add_messages]
    # --- end


def build_graph(model: BaseChatModel) -> CompiledStateGraph:
    def draft(state: State) -> dict:
        return {"messages": [model.invoke(state["messages"])]}

    def improve(state: State) -> dict:
        request = HumanMessage("Say that again, more simply.")
        return {"messages": [model.invoke([*state["messages"], request])]}

    builder = StateGraph(State)
    builder.add_node("draft", draft)
    builder.add_node("improve", improve)
    builder.add_edge(START, "draft")
    builder.add_edge("draft", "improve")
    builder.add_edge("improve", END)
    return builder.compile()


# Why it works: a node returns an update, and by default an update overwrites the old value. With
# a reducer, LangGraph stores add_messages(old value, update), so no node has to carry the history.
