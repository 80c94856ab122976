"""Graphs that are more than a chat with tools, and graphs with ordinary mistakes."""

import operator
import random
import sys
import time
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.tools import tool
from langgraph.channels import DeltaChannel
from langgraph.errors import NodeInterrupt
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

from agentsteps.fake import ScriptedChatModel
from tests.live_view.conftest import until

removed = []
answered = set()


def say(text, **options):
    return {"messages": [AIMessage(text, **options)]}


def chain(state, *nodes, **options):
    return StateGraph(state, **options).add_sequence(nodes).add_edge(START, nodes[0].__name__)


@tool
def remove(name: str) -> str:
    """Remove something, if the person agrees."""
    time.sleep(random.random() / 200)  # so that the calls ask in any order
    reply = interrupt(name)
    answered.add(name)
    if not isinstance(reply, bool):
        # A call that has not asked by the time that another fails is asked about one run later.
        until(lambda: answered == {"a", "b", "c"})
        raise ValueError(f"{reply!r} is not yes or no")
    if reply:
        removed.append(name)
    return name


def plan(state):
    names = state["messages"][-1].text.split()
    return say("", tool_calls=[{"name": "remove", "args": {"name": n}, "id": n} for n in names])


removals = chain(MessagesState, plan).add_node(ToolNode([remove])).add_edge("plan", "tools")


class Post(MessagesState):
    title: str
    body: str
    notes: Annotated[list[str], operator.add]


def branches():
    def title(_):
        return {"title": ScriptedChatModel(["A title"]).invoke("Name it").text, "notes": ["title"]}

    def body(_):
        return {"body": "A body", "notes": ["body"]}

    def polish(state):
        return {"body": state["body"] + "!"}

    def check(state):
        published = interrupt({"question": "Publish this?"})
        return say(f"Published {state['title']}: {state['body']}" if published else "Kept back.")

    builder = chain(Post, body, polish).add_node(title).add_edge(START, "title")
    return builder.add_node(check).add_edge(["title", "polish"], "check").add_edge("check", END)


def handoff():
    def greet(_):
        return say("Hello.")

    def pass_on(_):
        return Command(graph=Command.PARENT, goto="billing", update=say("One moment."))

    def pick(_) -> Command[Literal["desk"]]:
        return Command(goto="desk")

    builder = chain(MessagesState, pick).add_node("billing", lambda _: say("Billing here."))
    return builder.add_node("desk", chain(MessagesState, greet, pass_on).compile())


class Counted(BaseModel):
    messages: Annotated[list[AnyMessage], add_messages]
    count: int = 0


def bugs():
    """The message names the nodes to run."""

    def after(_):
        return ScriptedChatModel(["Words."]).invoke("Speak").txet

    nodes = {
        "fine": lambda _: say("Fine."),
        "after": after,
        "one": lambda _: {"count": 1},
        "two": lambda _: {"count": 2},
        "roleless": lambda _: {"messages": [{"content": "?"}]},
        "bad_type": lambda _: {"count": "many"},
        "typo": lambda _: {"mesages": []},
        "unmapped": lambda _: {"count": 3},
        "astray": lambda _: {},
        "leave": lambda _: sys.exit("no key"),
        "notice": lambda _: say("Out of rounds.", name="notice"),
        "cut": lambda _: say("It is", response_metadata={"finish_reason": "length"}),
        "empty": lambda _: say(""),
    }
    builder = StateGraph(Counted)
    for name, node in nodes.items():
        builder.add_node(name, node)
    builder.add_conditional_edges(START, lambda state: state.messages[-1].text.split())
    builder.add_conditional_edges("unmapped", lambda _: "yes", {"Yes": END})
    builder.add_conditional_edges("astray", lambda _: "fien")
    return builder.add_edge("bad_type", "fine")


class Strict(Counted):
    shop: str


def welcome(state):
    return say(f"Welcome to {state.shop}.")


strict = chain(Strict, welcome)


class Order(TypedDict):
    item: str
    amount: int
    label: str


def order():
    def price(state):
        return {"amount": state["amount"] + 1}

    builder = chain(Order, price)
    builder.add_node("small", lambda state: {"label": f"a few {state['item']}"})
    builder.add_node("large", lambda state: {"label": f"many {state['item']}"})
    return builder.add_conditional_edges(
        "price", lambda state: state["amount"] > 9, {False: "small", True: "large"}
    )


class Words(TypedDict):
    words: list[str]
    loud: Annotated[list[str], operator.add]


fan_out = StateGraph(Words).add_node("shout", lambda word: {"loud": [word.upper()]})
fan_out.add_conditional_edges(START, lambda state: [Send("shout", w) for w in state["words"]])


async def note(state, runtime: Runtime):
    await runtime.store.aput(("notes",), state["messages"][-1].text, {"seen": True})
    return say(f"{len(await runtime.store.asearch(('notes',)))} notes")


notes = chain(MessagesState, note)


@dataclass
class Place:
    city: str = "Daegu"


def locate(_, runtime: Runtime[Place]):
    return say(f"Hello from {runtime.context.city}.")


shop = chain(MessagesState, locate, context_schema=Place)


def read_config(_, config):
    return say(config["configurable"]["city"])


configured = chain(MessagesState, read_config, context_schema=Place)


def typed_answer():
    call = {"name": "Place", "args": {"city": "Oslo"}, "id": "1"}
    model = ScriptedChatModel([AIMessage("", tool_calls=[call])])
    return create_agent(model, response_format=ToolStrategy(Place))


def measure(state):
    if len(state["item"]) > 5:
        raise NodeInterrupt("Too long")


too_long = chain(Order, measure)


@task
def double(number):
    return number * 2


@entrypoint()
def flow(number: int):
    return double(number).result() + interrupt("Add what?")


def interview():
    def question(_):
        return say("How old are you?")

    def listen(_):
        return say(f"Next year, {int(interrupt('age')) + 1}.")

    inner = chain(MessagesState, question, listen).compile()
    return StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner")


class Log(TypedDict):
    log: Annotated[list[str], DeltaChannel(lambda old, writes: sum(writes, old))]


delta = StateGraph(Log)
for letter in "abcde":
    delta.add_node(letter, lambda _, letter=letter: {"log": [letter]}).add_edge(START, letter)


def saying(text):
    return StateGraph(MessagesState).add_node("only", lambda _: say(text)).add_edge(START, "only")


async def made_async():
    return saying("async")


def made_with_config(config):
    return saying(config["configurable"]["thread_id"])


def made_with_store(store=None):
    return saying(f"{store.search(())}")
