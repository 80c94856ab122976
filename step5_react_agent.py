"""Step 5: an agent is a loop: reason, act, observe, repeat.

Step 3 ran its tools only once, so no call could use another's result. Put the model and the
tools in a graph, add an edge from the tools back to the model, and the model can go on until
it has its answer. That is an agent. The pattern is called ReAct, for "reason and act".

    python step5_react_agent.py
    python step5_react_agent.py "Multiply 12 by 12, then add 6."
    python step5_react_agent.py --chat
"""

from collections.abc import Sequence
from itertools import takewhile

from agentsteps import chat_model, command_line, heading, insight, show, show_run
from agentsteps.guards import check_reply, fit_history

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SYSTEM = SystemMessage(
    "You are a concise assistant. Use a tool whenever one fits, even for arithmetic."
)
QUESTIONS = (
    "Add 3 and 4. Multiply the output by 2. Divide the output by 5",
    "My API allows 150 requests per minute. How many requests is that in 45 minutes?",
    "Divide 10 by 0.",
)


@tool
def add(a: float, b: float) -> float:
    """Add a and b."""
    return a + b


@tool
def subtract(a: float, b: float) -> float:
    """Subtract b from a."""
    return a - b


@tool
def multiply(a: float, b: float) -> float:
    """Multiply a by b."""
    return a * b


@tool
def divide(a: float, b: float) -> float:
    """Divide a by b."""
    return a / b


def rounds_used(messages: Sequence[BaseMessage]) -> int:
    """Count the rounds since the latest question. A round is one reply of the model."""
    since = takewhile(lambda m: m.type != "human", reversed(messages))
    return sum(m.type == "ai" for m in since)


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    tools: Sequence[BaseTool] = (add, subtract, multiply, divide),
    max_rounds: int = 10,
) -> CompiledStateGraph:
    model_with_tools = model.bind_tools(tools)

    # MessagesState is step 4's State, ready-made: messages, merged by add_messages.
    def call_model(state: MessagesState) -> dict:
        # A model can ask for tools forever, so an agent needs a budget: a limit on its replies.
        if rounds_used(state["messages"]) >= max_rounds:
            notice = f"Stopped: no answer within the budget of {max_rounds} rounds."
            return {"messages": [AIMessage(notice, name="notice")]}  # not from the model
        # fit_history drops old messages that exceed the context window (how much a model can read).
        # check_reply stops a broken tool call from running. See extras/failures.py.
        reply = model_with_tools.invoke(fit_history([SYSTEM, *state["messages"]]))
        return {"messages": [check_reply(reply)]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)  # reason
    # ToolNode is step 3's run_tool, ready-made. An exception becomes a result for the model.
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))  # act
    builder.add_edge(START, "model")
    # tools_condition says "tools" if the last message holds tool calls, and END if not.
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")  # observe: this one edge makes the loop
    return builder.compile(checkpointer=checkpointer)


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    events = graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"])
    return show_run(events)  # like step 4's loop, but shows tool calls and returns the messages


def demo(model: BaseChatModel) -> None:
    heading("The loop")
    graph = build_graph(model)
    show(graph.get_graph())

    heading("Each call needs the result of the one before")
    *steps, answer = ask(graph, QUESTIONS[0])
    verdict = "It reached" if "2.8" in answer.text else "It missed"
    show(f"{verdict} the right answer, 2.8, in {sum(m.type == 'tool' for m in steps)} tool calls.")

    heading("The same tools, and a question that does not name them")
    answer = ask(graph, QUESTIONS[1])[-1]
    show("Right." if "6750" in answer.text.replace(",", "") else "Wrong: 150 * 45 is 6750.")

    heading("If a tool fails, ToolNode writes an error message for the model to read")
    ask(graph, QUESTIONS[2])

    heading("The first question again, with a budget of two rounds")
    ask(build_graph(model, max_rounds=2), QUESTIONS[0])

    insight("An agent is a model, its tools, and an edge that leads back to the model.")


def main() -> None:
    with command_line(__file__, chat=True) as args:
        model = chat_model()
        graph = build_graph(model, InMemorySaver())
        if args.chat:
            args.keep_asking(lambda question: ask(graph, question))
        elif args.question:
            ask(graph, args.question)
        else:
            demo(model)


if __name__ == "__main__":
    main()
