"""Write: a rate limiter, as a conditional edge.

After step 4; about 10 minutes.

Goal: a conversation may hold `limit` questions. Up to the limit, a question goes to the chatbot
node. Past it, the question goes to the refuse node, and the model is not called at all.

    START -> chatbot -> END       with limit=2: the first and second questions
          -> refuse  -> END       the third, and all after it
"""

from typing import Annotated, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph


class State(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


def build_graph(model: BaseChatModel, limit: int) -> CompiledStateGraph:
    def chatbot(state: State) -> dict:
        return {"messages": [model.invoke(state["messages"])]}

    def refuse(state: State) -> dict:
        return {"messages": [AIMessage("429: too many questions.", name="notice")]}

    def route(state: State) -> str:
        # state["messages"] is the conversation so far, and it ends with the new question.
        # --- starter
        # return "allowed"  # TODO: count the questions, and return a name for the route.
        # --- solution
        questions = sum(isinstance(m, HumanMessage) for m in state["messages"])
        return "allowed" if questions <= limit else "over"
        # --- end

    builder = StateGraph(State)
    builder.add_node("chatbot", chatbot)
    builder.add_node("refuse", refuse)
    # --- starter
    # builder.add_edge(START, "chatbot")  # TODO: let route choose the first node.
    # --- solution
    builder.add_conditional_edges(START, route, {"allowed": "chatbot", "over": "refuse"})
    # --- end
    builder.add_edge("chatbot", END)
    builder.add_edge("refuse", END)
    return builder.compile()


# Why it works: the routing function reads the state and returns a name, and the path map turns that
# name into a node. Only that node runs, so a refused question costs no tokens.
