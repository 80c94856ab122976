"""Map-reduce: Send makes one branch for each item of a list, while the graph runs.

Read after workflow.py, whose two branches were fixed in advance. A ticket may hold any number of
questions. So the model lists them, one node runs once for each of them ("map"), and another
joins the answers ("reduce").

    python extras/map_reduce.py
    python extras/map_reduce.py "When does support open? And what does the team plan cost?"
"""

import operator
from typing import Annotated, Any, TypedDict

from agentsteps import chat_model, heading, insight, run_lesson, show

from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel, ValidationError

QUESTIONS = (
    "What is the free plan's limit? How much is the team plan? And when does support open?",
    "Thank you, everything works now.",
)
SYSTEM = (
    "Answer in one short sentence, from these facts alone. The free plan allows 60 requests a "
    "minute. The team plan costs 49 dollars a month. Support opens at 8:30."
)
MAX_BRANCHES = 8  # each is a model call, so do not let the model alone decide how many


class Ticket(TypedDict):
    ticket: str


class State(Ticket, total=False):
    questions: list[str]
    answers: Annotated[list[str], operator.add]  # the reducer joins the lists of all branches
    reply: str


class Questions(BaseModel):
    """The questions that a ticket asks."""

    questions: list[str]


def list_questions(model: BaseChatModel, ticket: str) -> list[str]:
    prompt = f"Copy each question out of this ticket. If it asks none, list none.\nTicket: {ticket}"
    try:
        found = model.with_structured_output(Questions).invoke(prompt)
    except OutputParserException, ValidationError:
        return []
    return found.questions if isinstance(found, Questions) else []


def fan_out(questions: list[str]) -> list[Send]:
    """Send(node, value) runs that node once, with the value in place of the graph's state."""
    return [Send("answer", {"question": question}) for question in questions]


def start_building(model: BaseChatModel) -> StateGraph:
    """What both graphs below share: START -> split, and answer -> combine -> END."""

    def answer(state: Any) -> dict:
        return {"answers": [model.invoke([("system", SYSTEM), ("human", state["question"])]).text]}

    builder = StateGraph(State, input_schema=Ticket)
    builder.add_node("answer", answer)
    builder.add_node("combine", lambda state: {"reply": " ".join(state["answers"])})
    builder.add_edge(START, "split")
    builder.add_edge("answer", "combine")  # combine runs once, after all the branches
    builder.add_edge("combine", END)
    return builder


def build_first_try(model: BaseChatModel) -> CompiledStateGraph:
    builder = start_building(model)
    builder.add_node("split", lambda state: {"questions": list_questions(model, state["ticket"])})
    # In place of a node's name, a routing function may return a list of Sends.
    builder.add_conditional_edges("split", lambda state: fan_out(state["questions"]), ["answer"])
    return builder.compile()


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    def split(state: State) -> Command:
        """A node that returns a Command both updates the state and says where to go."""
        questions = list_questions(model, state["ticket"])
        # Overwrite replaces the list, without the reducer: it clears the last ticket's answers.
        update = {"questions": questions, "answers": Overwrite([])}
        if 0 < len(questions) <= MAX_BRANCHES:
            return Command(update=update, goto=fan_out(questions))
        return Command(update=update | {"reply": "A person will read this ticket."}, goto=END)

    builder = start_building(model)
    # `destinations` only tells the drawing where the node may go. The Command decides.
    builder.add_node("split", split, destinations=("answer", END))
    return builder.compile(checkpointer=checkpointer)


def run(graph: CompiledStateGraph, ticket: str) -> str:
    show(f"Ticket: {ticket}")
    reply = ""
    for updates in graph.stream({"ticket": ticket}, stream_mode="updates"):
        for node, update in updates.items():
            show(f"  {node} returned {update}")
            reply = update.get("reply", reply)
    return reply


def demo(model: BaseChatModel) -> None:
    heading("The graph has one answer node. It runs once for each question")
    show(build_first_try(model).get_graph())
    reply = run(build_first_try(model), QUESTIONS[0])
    missing = [fact for fact in ("60", "49", "8:30") if fact not in reply]
    show(f"The reply lacks {missing}." if missing else "The reply contains all three facts.")

    heading("A common bug: an empty list sends nothing, so combine never runs")
    if run(build_first_try(model), QUESTIONS[1]):
        show("The model found a question in this ticket, so the list was not empty.")
    else:
        show("The run ended with no reply, and no error to tell us so.")

    heading("With a Command, split either starts the branches or sets the reply itself")
    show(f"Reply: {run(build_graph(model), QUESTIONS[1])}")

    insight("Send makes branches at run time, and a reducer joins them. Handle the empty list too.")


def main() -> None:
    run_lesson(chat_model, demo, lambda model, ticket: run(build_graph(model), ticket))


if __name__ == "__main__":
    main()
