"""Fix: a budget that never resets.

After step 5; about 10 minutes.

This agent has a budget (a limit on model calls), to stop a model that asks for tools forever. But
in a long chat the agent soon says "Stopped" to everything, even to "Hello".

Goal: each question may use `max_rounds` calls of the model, whatever came before it.

    python learn.py check spent_budget
    python learn.py hint spent_budget
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def rounds_used(messages: list[AnyMessage]) -> int:
    rounds = 0
    for message in messages:
        if isinstance(message, AIMessage):
            rounds += 1
    return rounds


def build_graph(model: BaseChatModel, tools: list[BaseTool], max_rounds: int) -> CompiledStateGraph:
    def call_model(state: MessagesState) -> dict:
        if rounds_used(state["messages"]) >= max_rounds:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        return {"messages": [model.bind_tools(tools).invoke(state["messages"])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=InMemorySaver())
