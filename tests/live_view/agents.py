"""Graphs for the live view's tests, written as a learner would write them."""

import asyncio
import re
import threading
import time

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from agentsteps.base.errors import ExplainedError
from agentsteps.fake import ScriptedChatModel, call

QUESTIONS = ("hello", "lookup")
ODD_TEXT = "one\n\ndata: two\r\nevent: end\n\n안녕 👋\u2028\x00 끝"


class Probe:
    """What the graphs did, and the events that pause and release them."""

    def reset(self):
        self.mail, self.sent = [], []
        self.release, self.entered, self.closed = (threading.Event() for _ in range(3))
        self.text = ""


probe = Probe()
probe.reset()


@tool
def echo(word: str) -> str:
    """Say a word back. "slow" finishes after the others."""
    time.sleep(0.05 if word == "slow" else 0)
    return word.upper()


@tool
def hang() -> str:
    """Wait until the test lets go."""
    probe.entered.set()
    probe.release.wait(600)
    return "released"


@tool
def divide(a: int, b: int) -> float:
    """Divide."""
    return a / b


@tool(response_format="content_and_artifact")
def lookup() -> tuple[str, list]:
    """Find a passage."""
    return probe.text, [{"source": "notes/limits.pdf", "page": 3, "text": probe.text}]


@tool
def send_mail(to: str) -> str:
    """Send mail."""
    probe.mail.append(to)
    return f"sent to {to}"


def calls(*replies):
    return AIMessage("", tool_calls=[reply.tool_calls[0] for reply in replies])


def results(sent):
    return " | ".join(sent.results)


class Model(ScriptedChatModel):
    def _stream(self, messages, *args, **options):
        probe.sent = messages
        question = messages[-1].text
        try:
            for chunk in super()._stream(messages, *args, **options):
                yield chunk
                if question == "fail" and not probe.release.is_set():
                    raise ExplainedError("The line went dead. Try again.")
                if question == "bug":
                    raise KeyError("sk-secret")
                while question == "endless" and not probe.release.wait(0.005):
                    yield ChatGenerationChunk(message=AIMessageChunk(" more"))
        finally:
            probe.closed.set()


SCRIPT = {
    "hello": ["Hello **there**."],
    "odd": [ODD_TEXT],
    "say": [lambda sent: probe.text],
    "lookup": [call("lookup"), results],
    "twice": [calls(call("echo", word="slow"), call("echo", word="fast")), results],
    "mistakes": [calls(call("divide", a=1, b=0), call("missing", x=1)), "Sorry."],
    "hang": [call("hang"), results],
    "mail": [call("send_mail", to="ana"), results],
    "mails": [calls(call("send_mail", to="ana"), call("send_mail", to="bo")), results],
    re.compile("^(fail|bug|endless)$"): ["First second third."],
    re.compile("^count"): [
        lambda sent: call("echo", word=sent.question),
        lambda sent: " ".join(f"{sent.question}:{n}" for n in range(20)),
    ],
    re.compile("."): [lambda sent: f"Heard {sum(m.type == 'human' for m in sent)} questions."],
}


def agent():
    """A ReAct loop with no guards of its own."""
    tools = [echo, hang, divide, lookup]
    model = Model(SCRIPT).bind_tools(tools)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile()


def batched(checkpointer, mode="batched"):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    allowed = {"allowed_decisions": ["approve", "edit", "reject"]}
    review = HumanInTheLoopMiddleware({"send_mail": allowed}, interrupt_mode=mode)
    return create_agent(Model(SCRIPT), [send_mail], middleware=[review], checkpointer=checkpointer)


def per_call(checkpointer):
    return batched(checkpointer, "per_call")


def single(node):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only")


def asks():
    return single(lambda _: {"messages": [("ai", f"Got {interrupt({'need': 'a number'})!r}")]})


def corrected():
    def node(state):
        Model(SCRIPT).invoke(state["messages"])
        return {"messages": [AIMessage("Corrected.")]}

    return single(node)


def endless():
    return single(lambda _: {}).add_edge("only", "only")


def nested():
    """Async, with a routed start, a Command and a subgraph."""

    async def greet(state):
        await asyncio.sleep(0)
        return Command(goto="inner", update={"messages": [("system", "Be kind.")]})

    builder = StateGraph(MessagesState).add_node(greet).add_node("inner", agent())
    builder.add_conditional_edges(START, lambda _: True, {True: "greet", False: END})
    return builder
