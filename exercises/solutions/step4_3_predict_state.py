"""Predict: what is in the final state?

After step 4; about 10 minutes.

Goal: follow the state through `experiment` by hand, and replace each None with your prediction.
"""

from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import END, START, StateGraph, add_messages


class State(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    tags: list[str]
    user: str


def first(state: State) -> dict:
    return {"messages": [AIMessage("b", id="2"), AIMessage("c", id="3")], "tags": ["first"]}


def second(state: State) -> dict:
    return {"messages": [AIMessage("d", id="2")], "tags": ["second"]}


def experiment() -> dict:
    builder = StateGraph(State)
    builder.add_node("first", first)
    builder.add_node("second", second)
    builder.add_edge(START, "first")
    builder.add_edge("first", "second")
    builder.add_edge("second", END)
    start: State = {"messages": [HumanMessage("a", id="1")], "tags": ["start"], "user": "guest"}
    return builder.compile().invoke(start)


# --- starter
# FINAL_TEXTS = None  # the text of each message, in order, as a list such as ["x", "y"]
# FINAL_TAGS = None  # a list of strings
# USER_IS_STILL_THERE = None  # True or False: no node returns it
# --- solution
FINAL_TEXTS = ["a", "d", "c"]
FINAL_TAGS = ["second"]
USER_IS_STILL_THERE = True
# --- end

# Why it works: each key has its own rule. add_messages appends a message with a new id, and
# replaces one with a known id, in the same position. A key with no reducer is overwritten.
# A key that no node returns keeps its value.
