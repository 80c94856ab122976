"""Write: ask a person before doing something risky.

After extras/approval.py; about 10 minutes.

Goal: the node pauses the graph before it blocks a key, and shows the person which key it is. The
run is later resumed with what the person typed, as in Command(resume="reject"). Only "approve"
blocks the key. The outcome is "blocked" or "left alone".
"""

from collections.abc import Callable
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import interrupt


class State(TypedDict):
    key: str
    outcome: str


def build_graph(block_key: Callable[[str], None]) -> CompiledStateGraph:
    def block(state: State) -> dict:
        # --- starter
        # # TODO: ask first.
        # --- solution
        if interrupt(f"Block the key {state['key']}?") != "approve":
            return {"outcome": "left alone"}
        # --- end
        block_key(state["key"])
        return {"outcome": "blocked"}

    builder = StateGraph(State)
    builder.add_node("block", block)
    builder.add_edge(START, "block")
    builder.add_edge("block", END)
    return builder.compile(checkpointer=InMemorySaver())


# Why it works: interrupt stops the run, and the checkpointer saves its state until it is
# resumed. Then the same interrupt call returns the person's decision.
