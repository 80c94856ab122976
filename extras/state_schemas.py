"""State schemas: only Pydantic checks a graph's state, and only at certain moments.

Read after step 4, where the state was a TypedDict. It can also be a plain dict, a dataclass or
a Pydantic model. We give each of them the same bad input. This lesson needs no model.

    python extras/state_schemas.py
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from agentsteps import heading, insight, run_lesson, show

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, Field, ValidationError


GOOD = {"plan": "free", "per_minute": 60}
BAD = {"plan": "gold", "per_minute": -5}
QUESTIONS = (GOOD,)


class TypedState(TypedDict):  # a node reads state["plan"]
    plan: Literal["free", "pro"]
    per_minute: int


@dataclass
class DataclassState:  # a node reads state.plan
    plan: Literal["free", "pro"]
    per_minute: int


class PydanticState(BaseModel):  # a node reads state.plan
    plan: Literal["free", "pro"]
    # Annotated[type, extra] pins a note to a type. Pydantic reads a Field there as limits.
    per_minute: Annotated[int, Field(gt=0, le=1000)]


class LogState(TypedDict):
    overwritten: list[str]
    # LangGraph reads a function there as the reducer. operator.add is +, which joins lists.
    appended: Annotated[list[str], operator.add]


def in_a_row(schema: type, *updates: dict) -> CompiledStateGraph:
    """A graph of nodes that run one after another, each returning one of these updates."""
    builder: StateGraph = StateGraph(schema)
    builder.add_sequence([(f"node{n}", returning(update)) for n, update in enumerate(updates)])
    builder.add_edge(START, "node0")
    return builder.compile()


def returning(update: dict) -> Callable[..., dict]:
    return lambda state: update


def build_graph() -> CompiledStateGraph:
    """Two nodes that upgrade a plan. In the live view, give it a per_minute of -5."""
    return in_a_row(PydanticState, {"plan": "pro"}, {"per_minute": 600})


def outcome(graph: CompiledStateGraph, state: dict, **options: Any) -> str:
    try:
        return f"accepted: {graph.invoke(state, **options)}"
    except ValidationError as error:
        return "refused:" + "".join(f"\n  {e['loc'][0]}: {e['msg']}" for e in error.errors())


def demo() -> None:
    heading(f"The same bad input, to four kinds of state: {BAD}")
    for schema in (dict, TypedState, DataclassState, PydanticState):
        # With a plain dict, an update replaces the whole state, so our node hands it all on.
        show(f"{schema.__name__} {outcome(in_a_row(schema, BAD), BAD)}")
    show("Type hints are for your editor. Python itself checks none of them.")

    heading("A key that the schema does not name is dropped, with no error")
    typo = {"per_minit": 500}
    for schema in (TypedState, PydanticState):
        show(f"{schema.__name__}, updated with {typo}, {outcome(in_a_row(schema, typo), GOOD)}")

    heading("Pydantic checks the state as a node receives it, not as a node returns it")
    too_high = {"per_minute": 5000}
    show(f"{too_high} from the first of two nodes is")
    show(outcome(in_a_row(PydanticState, too_high, {}), GOOD))
    show("\nFrom the last node, whose update no node receives, it is")
    show(outcome(in_a_row(PydanticState, {}, too_high), GOOD))
    show('\ninvoke(..., version="v2") turns the final state into a PydanticState too, so it is')
    show(outcome(in_a_row(PydanticState, {}, too_high), GOOD, version="v2"))

    heading("Each key has its own rule: overwrite, or append with a reducer")
    updates = [{"overwritten": [word], "appended": [word]} for word in ("first", "second")]
    show("Two nodes write a word each, to both keys:", in_a_row(LogState, *updates).invoke({}))

    insight("A TypedDict describes state. For input that you do not trust, Pydantic checks it.")


def main() -> None:
    run_lesson(None, demo)


if __name__ == "__main__":
    main()
