"""Fix: a handoff that leaves a broken conversation.

After extras/multi_agent.py; about 10 minutes.

The desk agent looks up the customer, then hands off to the billing agent. But billing asks for the
account again, and a hosted model rejects the request, with an error about a tool result.

Goal: billing is sent everything that has happened, and each tool result comes after its call.
"""

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command


@tool
def find_account(name: str) -> str:
    """Find a customer's account."""
    return f"The account of {name} is number {1000 + len(name)}."


@tool
def transfer_to_billing(runtime: ToolRuntime) -> Command:
    """Hand the conversation to the billing agent."""
    result = ToolMessage("Billing has the conversation.", tool_call_id=runtime.tool_call_id)
    # --- starter
    # return Command(update={"messages": [result]}, goto="billing", graph=Command.PARENT)
    # --- solution
    messages = [*runtime.state["messages"], result]
    return Command(update={"messages": messages}, goto="billing", graph=Command.PARENT)
    # --- end


def build_graph(desk: BaseChatModel, billing: BaseChatModel) -> CompiledStateGraph:
    builder = StateGraph(MessagesState)
    builder.add_node("desk", create_agent(desk, [find_account, transfer_to_billing]))
    builder.add_node("billing", create_agent(billing))
    builder.add_edge(START, "desk")
    return builder.compile()


# Why it works: the desk has a state of its own, which reaches the parent graph only when the desk
# finishes. A handoff leaves before that, so its update must include the desk's messages.
