"""Fix: an agent that stops halfway.

On the short path. After step 5; about 5 minutes.

Asked "Add 3 and 4, then multiply by 2", this agent stops at the tool result "7.0". It never
multiplies, and it never answers.

Goal: the agent continues until the model has an answer, however many tool calls that takes.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def build_graph(model: BaseChatModel, tools: list[BaseTool]) -> CompiledStateGraph:
    model_with_tools = model.bind_tools(tools)

    def call_model(state: MessagesState) -> dict:
        return {"messages": [model_with_tools.invoke(state["messages"])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    # --- starter
    # builder.add_edge("tools", END)
    # --- solution
    builder.add_edge("tools", "model")
    # --- end
    return builder.compile()


# Why it works: the edge from the tools back to the model lets it observe each result and decide
# what to do next. The loop ends only when the model replies without a tool call.
