"""Predict: what does the model see?

After step 1; about 5 minutes.

Goal: read `experiment` without running it, and replace each None below with your prediction.

    python learn.py check predict_history
    python learn.py hint predict_history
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


CALL_2_CAN_KNOW_THE_NAME = None  # True or False
MESSAGES_SENT_IN_CALL_3 = None  # a number
CALL_3_READS_MORE_TOKENS_THAN_CALL_1 = None  # True or False
