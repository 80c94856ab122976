"""Write: one branch for each text.

After extras/map_reduce.py; about 10 minutes.

Goal: the node `translate` runs once for each of the texts, as parallel branches. Then `join` runs
once, and sets `page`. It must also run when there are no texts at all.

    build_graph(str.upper).invoke({"texts": ["one", "two"]})["page"] == "ONE TWO"
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send


class State(TypedDict):
    texts: list[str]
    # --- starter
    # translations: list[str]  # TODO: every branch writes to this key.
    # --- solution
    translations: Annotated[list[str], operator.add]
    # --- end
    page: str


def build_graph(translator: Callable[[str], str]) -> CompiledStateGraph:
    def translate(state: Any) -> dict:
        """One branch. It is given {"text": ...}, and not the graph's state."""
        return {"translations": [translator(state["text"])]}

    def join(state: State) -> dict:
        return {"page": " ".join(state.get("translations", [])) or "Nothing to translate."}

    def route(state: State) -> list[Send] | str:
        # --- starter
        # return "join"  # TODO: make the branches.
        # --- solution
        return [Send("translate", {"text": text}) for text in state["texts"]] or "join"
        # --- end

    builder = StateGraph(State)
    builder.add_node("translate", translate)
    builder.add_node("join", join)
    builder.add_conditional_edges(START, route, ["translate", "join"])
    builder.add_edge("translate", "join")
    builder.add_edge("join", END)
    return builder.compile()


# Why it works: each Send is one run of the node, with an input of its own, and the reducer joins
# what they return. An empty list of Sends runs no node, so in that case route returns "join".
