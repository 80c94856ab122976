"""Predict: what does the model see?

After step 1; about 5 minutes.

Goal: read `experiment` without running it, and replace each None below with your prediction.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage


def experiment(model: BaseChatModel) -> None:
    system = SystemMessage("You are a concise tutor.")
    history: list[BaseMessage] = [system, HumanMessage("My API is called Tangerine.")]
    history.append(model.invoke(history))  # call 1

    model.invoke([system, HumanMessage("What is my API called?")])  # call 2

    history.append(HumanMessage("Suggest a slogan for it."))
    model.invoke(history)  # call 3


# --- starter
# CALL_2_CAN_KNOW_THE_NAME = None  # True or False
# MESSAGES_SENT_IN_CALL_3 = None  # a number
# CALL_3_READS_MORE_TOKENS_THAN_CALL_1 = None  # True or False
# --- solution
CALL_2_CAN_KNOW_THE_NAME = False
MESSAGES_SENT_IN_CALL_3 = 4
CALL_3_READS_MORE_TOKENS_THAN_CALL_1 = True
# --- end

# Why it works: each call sees its own list and nothing else. Call 2 never touched `history`, so
# it neither read from it nor added to it. Call 3 sends all of call 1 again, and pays for it again.
