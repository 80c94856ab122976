"""Step 4: a graph is state, nodes that update it, and edges that say which node runs next.

A chain runs its parts once, in order, and in step 3 we kept the list of messages ourselves.
LangGraph keeps it for us, and can branch. This step shows the graph alone; step 5 adds tools.

    python step4_graph_basics.py
    python step4_graph_basics.py "What is a token bucket?"
    python step4_graph_basics.py --chat        keep talking; "recap" takes the other branch
"""

from collections.abc import Iterator
from typing import Annotated, TypedDict

from agentsteps import chat_model, command_line, heading, insight, show, show_piece

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph

SYSTEM = SystemMessage("You are a concise tutor. Answer in one sentence.")
QUESTIONS = ("My API is called Tangerine. Is that a good name?", "What is my API called?", "recap")


# The state is the data that travels through a graph. A node is a function that reads the state
# and returns an update. By default, the update overwrites the old value.
class ForgetfulState(TypedDict):
    messages: list[AnyMessage]


# A reducer is a function that merges the update into the old value. Annotated[type, function]
# attaches it to a key, and LangGraph then stores add_messages(old value, update).
class State(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


def build_smallest_graph(model: BaseChatModel, state_type: type) -> CompiledStateGraph:
    """START -> chatbot -> END, on either kind of state."""
    builder: StateGraph = StateGraph(state_type)
    builder.add_node("chatbot", lambda s: {"messages": [model.invoke([SYSTEM, *s["messages"]])]})
    builder.add_edge(START, "chatbot")
    builder.add_edge("chatbot", END)
    return builder.compile()  # the result has invoke and stream, like a chain


def is_recap(message: AnyMessage) -> bool:
    return message.text.strip().lower() == "recap"


def recap(state: State) -> dict:
    """A node does not have to call a model."""
    questions = [m.text for m in state["messages"] if m.type == "human" and not is_recap(m)]
    return {"messages": [AIMessage("You asked: " + (" / ".join(questions) or "nothing yet"))]}


def route(state: State) -> str:
    """A routing function reads the state and returns which branch to take. It updates nothing."""
    return "command" if is_recap(state["messages"][-1]) else "question"


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    def chatbot(state: State) -> dict:
        return {"messages": [model.invoke([SYSTEM, *state["messages"]])]}

    builder = StateGraph(State)
    builder.add_node("chatbot", chatbot)
    builder.add_node("recap", recap)
    # A conditional edge calls route, then looks up its answer in this "path map".
    builder.add_conditional_edges(START, route, {"question": "chatbot", "command": "recap"})
    builder.add_edge("chatbot", END)
    builder.add_edge("recap", END)
    # State lasts for one run, unless a checkpointer saves it for the next.
    return builder.compile(checkpointer=checkpointer)


def ask(graph: CompiledStateGraph, question: str) -> None:
    # A thread_id says which saved conversation, or "thread", to continue.
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    new = {"messages": [message]}  # the checkpointer supplies the earlier ones
    events: Iterator = graph.stream(new, config, stream_mode=["messages", "updates"])
    for mode, event in events:
        if mode == "messages":  # a chunk of a reply, as it is written
            chunk, _metadata = event
            show_piece(chunk.text)
        else:  # a node has finished: {its name: the update that it returned}
            for node, update in event.items():
                show(f"(The node {node} returned {len(update['messages'])} new message.)")


def demo(model: BaseChatModel) -> None:
    question = HumanMessage("What is rate limiting?")

    heading("The smallest graph")
    graph = build_smallest_graph(model, ForgetfulState)
    show(graph.get_graph())

    heading("Its final state without a reducer: the reply overwrote the question")
    show(graph.invoke({"messages": [question]})["messages"])

    heading("Its final state with add_messages: the reply was added")
    show(build_smallest_graph(model, State).invoke({"messages": [question]})["messages"])

    heading("add_messages appends a message with a new id, and replaces one with a known id")
    old: list = [HumanMessage("Hello", id="1"), AIMessage("Hi, Wrold", id="2")]
    show("Before:", old, "After:", add_messages(old, AIMessage("Hi, World", id="2")))

    heading("A conditional edge, and a checkpointer to keep the state between runs")
    graph = build_graph(model, InMemorySaver())
    show(graph.get_graph())
    for text in QUESTIONS:
        ask(graph, text)

    insight("Nodes return updates, the reducer merges them, and edges choose the next node.")


def main() -> None:
    with command_line(__file__, chat=True) as args:
        model = chat_model()
        graph = build_graph(model, InMemorySaver())  # remembers until the program ends
        if args.chat:
            args.keep_asking(lambda question: ask(graph, question))
        elif args.question:
            ask(graph, args.question)
        else:
            demo(model)


if __name__ == "__main__":
    main()
