from langchain_core.messages import HumanMessage

from agentsteps.lesson import catalog

THREAD = {"configurable": {"thread_id": "test"}}


def extra(name):
    return catalog.load(catalog.find(name).path)


def say(graph, question):
    """The messages that follow this question."""
    messages = graph.invoke({"messages": [HumanMessage(question)]}, THREAD)["messages"]
    asked = max(n for n, message in enumerate(messages) if message.type == "human")
    return messages[asked + 1 :]
