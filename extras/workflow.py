"""A workflow: a graph whose steps you set in advance, with a model inside some of them.

Read after step 4. Many jobs need no conversation. This graph classifies a support ticket. If it
is about rate limits, it looks up two invented facts in parallel and drafts a reply.

    python extras/workflow.py
    python extras/workflow.py "Why are my requests being throttled?"
"""

import operator
from typing import Annotated, Literal, TypedDict

from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, ValidationError

from agentsteps import chat_model, heading, insight, run_lesson, show

TICKETS = {
    "My requests keep failing with 429 Too Many Requests.": "rate limit",
    "I was charged twice on my last invoice.": "billing",
}
QUESTIONS = tuple(TICKETS)


# The state is whatever the job needs. Here it holds no messages at all.
class State(TypedDict, total=False):
    ticket: str
    topic: str
    facts: list[str]
    reply: str


class Facts(TypedDict):
    facts: Annotated[list[str], operator.add]  # the reducer joins the lists of both branches


class Triage(BaseModel):
    """The topic of a support ticket."""

    topic: Literal["rate limit", "billing", "other"]


def build_research(schema: type = Facts) -> CompiledStateGraph:
    """Two edges from one node make two branches, which run in parallel."""
    builder: StateGraph = StateGraph(schema)
    builder.add_node("plan", lambda _: {"facts": ["Your plan allows 60 requests a minute."]})
    builder.add_node("usage", lambda _: {"facts": ["Today you sent up to 95 requests a minute."]})
    for branch in ("plan", "usage"):
        builder.add_edge(START, branch)
        builder.add_edge(branch, END)
    return builder.compile()


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    def classify(state: State) -> dict:
        # Structured output (step 2) limits the model to the topics in `paths` below.
        prompt = f"Is this ticket about a rate limit, billing or other? Ticket: {state['ticket']}"
        try:
            triage = model.with_structured_output(Triage).invoke(prompt)
        except OutputParserException, ValidationError:
            triage = None  # a ticket that cannot be classified goes to a person
        return {"topic": triage.topic if isinstance(triage, Triage) else "other"}

    def draft(state: State) -> dict:
        rules = "You are a support agent. In one sentence, explain the cause, with the numbers."
        prompt = f"Ticket: {state['ticket']}\nFacts: {' '.join(state['facts'])}"
        return {"reply": model.invoke([("system", rules), ("human", prompt)]).text}

    builder = StateGraph(State)
    builder.add_node("classify", classify)
    # A compiled graph can be a node, a "subgraph". It gets and returns the keys that both share.
    builder.add_node("research", build_research())
    builder.add_node("draft", draft)
    builder.add_node("accounts", lambda _: {"reply": "Our accounts team will write to you."})
    builder.add_node("inbox", lambda _: {"reply": "A person will read this ticket."})
    builder.add_edge(START, "classify")
    paths: dict = {"rate limit": "research", "billing": "accounts", "other": "inbox"}
    builder.add_conditional_edges("classify", lambda state: state["topic"], paths)
    builder.add_edge("research", "draft")
    for last in ("draft", "accounts", "inbox"):
        builder.add_edge(last, END)
    return builder.compile(checkpointer=checkpointer)


def ask(model: BaseChatModel, ticket: str) -> dict:
    show(f"Ticket: {ticket}")
    result: dict = {}
    for updates in build_graph(model).stream({"ticket": ticket}, stream_mode="updates"):
        for node, update in updates.items():
            show(f"  {node} returned {update}")
            result |= update
    return result


def demo(model: BaseChatModel) -> None:
    heading("Two parallel branches write to one key, which has no reducer")
    show(build_research().get_graph())
    try:
        show(build_research(State).invoke({}))
    except InvalidUpdateError as error:
        show(f"InvalidUpdateError: {str(error).splitlines()[0]}")

    heading("With a reducer, both updates are kept")
    show(build_research(Facts).invoke({}))

    heading("That graph becomes one node, research, in the workflow")
    show(build_graph(model).get_graph())

    for ticket, topic in TICKETS.items():
        heading(f"A {topic} ticket")
        chosen = ask(model, ticket)["topic"]
        show("The topic is right." if chosen == topic else f"The topic is wrong: {chosen}.")

    insight("If you know the steps, put them in the graph. Use a model only where you must.")


def main() -> None:
    run_lesson(chat_model, demo, ask)


if __name__ == "__main__":
    main()
