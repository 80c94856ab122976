"""Predict: which lines call the model?

After step 2; about 5 minutes. With a hosted model, each call costs money.

Goal: read the four functions without running them, and predict how many times each calls the
model. Replace each None with a number.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

PROMPT = ChatPromptTemplate.from_messages([("human", "Define {term} in ten words.")])


def build(model: BaseChatModel) -> object:
    return PROMPT | model | StrOutputParser()


def fill(model: BaseChatModel) -> object:
    return PROMPT.invoke({"term": "burst"})


def stream(model: BaseChatModel) -> object:
    """The reply arrives in ten pieces."""
    return list((PROMPT | model).stream({"term": "burst"}))


def batch(model: BaseChatModel) -> object:
    return (PROMPT | model).batch([{"term": "burst"}, {"term": "quota"}, {"term": "burst"}])


# --- starter
# CALLS_IN_BUILD = None
# CALLS_IN_FILL = None
# CALLS_IN_STREAM = None
# CALLS_IN_BATCH = None
# --- solution
CALLS_IN_BUILD = 0
CALLS_IN_FILL = 0
CALLS_IN_STREAM = 1
CALLS_IN_BATCH = 3
# --- end

# Why it works: the model is called once for each input that reaches it. The | operator only
# joins parts, a stream is one reply in pieces, and a batch runs every input, even a repeated one.
