"""Write: an agent, from an empty graph.

After step 5; about 15 minutes. Try it without looking at the lesson.

Goal: build the loop of reason, act and observe.

    - The model is offered the tools, and sees the whole conversation.
    - While it asks for tools, they run and it is called again. When it does not, the run ends.
    - If a tool raises an exception, the model is sent the error, and the run continues.

You need no budget and no guards here.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def build_graph(model: BaseChatModel, tools: list[BaseTool]) -> CompiledStateGraph:
    builder = StateGraph(MessagesState)
    # --- starter
    # builder.add_edge(START, END)  # TODO: replace this with two nodes and their edges.
    # --- solution
    model_with_tools = model.bind_tools(tools)

    def call_model(state: MessagesState) -> dict:
        return {"messages": [model_with_tools.invoke(state["messages"])]}

    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    # --- end
    return builder.compile()


# Why it works: the tools are needed twice, by the model, which asks for them, and by the ToolNode,
# which runs them. An error is one more result to observe, so the model can try another way.
