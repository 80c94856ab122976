"""Predict: what has happened once the model asks for a tool?

After step 3; about 5 minutes.

In `experiment`, the model decides to use the tool: its reply holds one call, block_key(key="k-42").

Goal: read it without running it, and replace each None below with your prediction.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

blocked: list[str] = []


@tool
def block_key(key: str) -> str:
    """Block an API key that is being abused."""
    blocked.append(key)
    return "Blocked for 15 minutes."


def experiment(model: BaseChatModel) -> AIMessage:
    return model.bind_tools([block_key]).invoke("Someone is abusing the key k-42. Stop them.")


# --- starter
# KEYS_IN_BLOCKED_AFTERWARDS = None  # a number
# MODEL_SAW_THE_WORD_ABUSED = None  # True or False: it is in the tool's docstring
# MODEL_SAW_15_MINUTES = None  # True or False: it is in the tool's code
# --- solution
KEYS_IN_BLOCKED_AFTERWARDS = 0
MODEL_SAW_THE_WORD_ABUSED = True
MODEL_SAW_15_MINUTES = False
# --- end

# Why it works: bind_tools sends the tool's name, docstring and argument types, and never its code.
# What comes back is only a request. No key is blocked until your code chooses to run the call.
