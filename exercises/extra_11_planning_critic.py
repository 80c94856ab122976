"""Write: a critic that knows when to give up.

After extras/planning.py; about 10 minutes.

`worker(steps)` simulates an agent. It is given a list of steps, and returns those that it really
did, which may not be all of them.

Goal: while steps are left, the critic runs the worker again with only those steps, up to
`max_attempts` calls in total. It ends by setting `outcome` to "done" or to "gave up".

    python learn.py check planning_critic
    python learn.py hint planning_critic
"""

from collections.abc import Callable
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command


class State(TypedDict):
    todo: list[str]  # the plan, at first
    did: list[str]  # what the worker did in its latest attempt
    attempts: int  # starts at 0
    outcome: str


def build_graph(worker: Callable[[list[str]], list[str]], max_attempts: int) -> CompiledStateGraph:
    def work(state: State) -> dict:
        return {"did": worker(state["todo"]), "attempts": state["attempts"] + 1}

    def critic(state: State) -> Command:
        # TODO: this assumes that the work is done. Check it.
        return Command(update={"outcome": "done"}, goto=END)

    builder = StateGraph(State)
    builder.add_node("work", work)
    builder.add_node("critic", critic, destinations=("work", END))
    builder.add_edge(START, "work")
    builder.add_edge("work", "critic")
    return builder.compile()
