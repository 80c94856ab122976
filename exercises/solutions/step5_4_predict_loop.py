"""Predict: how does one question go through the loop?

After step 5; about 10 minutes.

The agent below is asked "What is (1 + 2) * (3 + 4)?". The model replies three times:

    1. with two calls in one message: add(1, 2) and add(3, 4)
    2. with one call: multiply(3, 7)
    3. with the words "It is 21."

Goal: follow the run by hand, and replace each None below with your prediction.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def build_graph(model: BaseChatModel, tools: list[BaseTool]) -> CompiledStateGraph:
    def call_model(state: MessagesState) -> dict:
        return {"messages": [model.bind_tools(tools).invoke(state["messages"])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    return builder.compile()


# --- starter
# NODES_IN_ORDER = None  # each node that runs, as a list of "model" and "tools"
# MESSAGES_SENT_IN_THE_LAST_CALL = None  # a number
# MESSAGES_IN_THE_FINAL_STATE = None  # a number
# --- solution
NODES_IN_ORDER = ["model", "tools", "model", "tools", "model"]
MESSAGES_SENT_IN_THE_LAST_CALL = 6
MESSAGES_IN_THE_FINAL_STATE = 7
# --- end

# Why it works: one visit to the tools node runs all the calls of a reply, and adds one result for
# each. Every round sends all that came before, which is why a long run costs so many tokens.
