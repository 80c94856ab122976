"""Fix: one refund, two emails.

After extras/approval.py; about 10 minutes.

This graph emails a manager about a refund, waits for the decision, and then pays. But as soon as
the manager decides, the same email arrives again.

Goal: one email, sent before the pause. The refund is still paid only after "approve".
"""

from collections.abc import Callable
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import interrupt


class State(TypedDict):
    amount: int


def build_graph(email: Callable[[str], None], pay: Callable[[int], None]) -> CompiledStateGraph:
    # --- starter
    # def refund(state: State) -> dict:
    #     email(f"Please review a refund of {state['amount']}.")
    # --- solution
    def notify(state: State) -> dict:
        email(f"Please review a refund of {state['amount']}.")
        return {}

    def refund(state: State) -> dict:
        # --- end
        if interrupt(f"Refund {state['amount']}?") == "approve":
            pay(state["amount"])
        return {}

    builder = StateGraph(State)
    builder.add_node("refund", refund)
    # --- starter
    # builder.add_edge(START, "refund")
    # --- solution
    builder.add_node("notify", notify)
    builder.add_edge(START, "notify")
    builder.add_edge("notify", "refund")
    # --- end
    builder.add_edge("refund", END)
    return builder.compile(checkpointer=InMemorySaver())


# Why it works: a paused node is not continued, but run again from its first line. A node that has
# finished is saved and never repeated, so a side effect belongs in a node of its own.
