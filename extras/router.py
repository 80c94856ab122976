"""A router: the model chooses whether a tool runs, and a conditional edge follows its choice.

Read after step 4. We put step 3's tool calls into a graph, with two functions written by hand:
a node that runs the calls, and a routing function that sends the state there or to END.

    python extras/router.py
    python extras/router.py "What is 17 multiplied by 23?"
    python extras/router.py --chat
"""

from itertools import takewhile
from typing import Any

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run
from agentsteps.guards import check_reply, fit_history

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SYSTEM = SystemMessage(
    "You are a concise assistant. Use a tool whenever one fits, even for arithmetic."
)
QUESTIONS = ("What is 2 multiplied by 2?", "Hello! How are you?")
MAX_ROUNDS = 10


@tool
def multiply(a: int | float, b: int | float) -> float:
    """Multiply a by b."""
    return a * b


TOOLS = {multiply.name: multiply}


# MessagesState is step 4's State, ready-made: messages, merged by add_messages.
def run_tools(state: MessagesState) -> dict:
    """The tool node: one result for each call in the last message."""
    results = []
    for call in getattr(state["messages"][-1], "tool_calls", []):
        try:
            # Given the whole call, not just its arguments, a tool returns a ToolMessage.
            results.append(TOOLS[call["name"]].invoke(call))
        except Exception as error:  # a model can get a name or an argument wrong
            results.append(ToolMessage(repr(error), tool_call_id=call["id"], status="error"))
    return {"messages": results}


def route(state: MessagesState) -> str:
    """The routing function: did the model ask for a tool?"""
    return "tools" if getattr(state["messages"][-1], "tool_calls", []) else END


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    after_tools: str = "model",
) -> CompiledStateGraph:
    model_with_tools = model.bind_tools(list(TOOLS.values()))

    def call_model(state: MessagesState) -> dict:
        # An edge back to the model makes a loop. Step 5 explains this budget and the two guards.
        turn = takewhile(lambda m: m.type != "human", reversed(state["messages"]))
        if sum(isinstance(m, AIMessage) for m in turn) >= MAX_ROUNDS:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        reply = model_with_tools.invoke(fit_history([SYSTEM, *state["messages"]]))
        return {"messages": [check_reply(reply)]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", run_tools)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", route, {"tools": "tools", END: END})
    builder.add_edge("tools", after_tools)
    return builder.compile(checkpointer=checkpointer)


def results_of(node: Any, reply: AIMessage) -> list[tuple[str, str]]:
    """The results that a tool node gives for a reply. ToolNode needs a graph around it to run."""
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    state: Any = {"messages": [reply]}
    return [(m.tool_call_id, m.text) for m in graph.invoke(state)["messages"][1:]]


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    message = HumanMessage(question)
    show(message)
    events = graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"])
    return show_run(events)


def report(messages: list[BaseMessage]) -> None:
    path = " -> ".join("tools" if m.type == "tool" else "model" for m in messages)
    ending = "a tool result" if messages[-1].type == "tool" else "the model's answer"
    show(f"It went START -> {path} -> END, and ended with {ending}.")


def demo(model: BaseChatModel) -> None:
    heading("tools -> END: the model never sees the result")
    graph = build_graph(model, after_tools=END)
    show(graph.get_graph())
    report(ask(graph, QUESTIONS[0]))

    heading("tools -> model: the model reads the result, and answers")
    graph = build_graph(model)
    show(graph.get_graph())
    report(ask(graph, QUESTIONS[0]))

    heading("The same graph, and a question that needs no tool")
    report(ask(graph, QUESTIONS[1]))

    heading("LangGraph includes both functions, as ToolNode and tools_condition")
    request = AIMessage("", tool_calls=[{"name": "multiply", "args": {"a": 6, "b": 7}, "id": "1"}])
    for name, node in [("run_tools", run_tools), ("ToolNode", ToolNode([multiply]))]:
        show(f"For call 1, multiply(a=6, b=7), {name} gives {results_of(node, request)}")
    for kind, reply in [("a tool call", request), ("plain text", AIMessage("Hello"))]:
        ours, theirs = route({"messages": [reply]}), tools_condition({"messages": [reply]})
        show(f"For {kind}, route says {ours!r} and tools_condition says {theirs!r}")

    insight("The model decides whether to call a tool. The routing function only reads its reply.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()
