"""Write: an agent, from an empty graph.

After step 5; about 15 minutes. Try it without looking at the lesson.

Goal: build the loop of reason, act and observe.

    - The model is offered the tools, and sees the whole conversation.
    - While it asks for tools, they run and it is called again. When it does not, the run ends.
    - If a tool raises an exception, the model is sent the error, and the run continues.

You need no budget and no guards here.

    python learn.py check whole_agent
    python learn.py hint whole_agent
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def build_graph(model: BaseChatModel, tools: list[BaseTool]) -> CompiledStateGraph:
    builder = StateGraph(MessagesState)
    builder.add_edge(START, END)  # TODO: replace this with two nodes and their edges.
    return builder.compile()
