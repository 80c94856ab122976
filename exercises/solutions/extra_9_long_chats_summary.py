"""Fix: a summary that never comes.

After extras/long_chats.py; about 5 minutes.

This agent has the middleware that summarises, and yet its chats grow without end.

Goal: once a thread reaches 10 messages, `summariser` summarises the old ones, and the newest 4 stay
unchanged. So `model` is never sent more than 10 messages, and what was said first is not lost.
"""

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph


def build_graph(model: BaseChatModel, summariser: BaseChatModel) -> CompiledStateGraph:
    # --- starter
    # summarise = SummarizationMiddleware(summariser)
    # --- solution
    summarise = SummarizationMiddleware(summariser, trigger=("messages", 10), keep=("messages", 4))
    # --- end
    return create_agent(model, middleware=[summarise], checkpointer=InMemorySaver())


# Why it works: with no trigger, the middleware never acts. By default it keeps the newest 20
# messages, and summarises only older ones. The closer `keep` is to `trigger`, the more summaries.
