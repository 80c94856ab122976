"""Write: turn a complaint into an object that code can use.

After step 2; about 10 minutes.

Goal: `build_reader(model).invoke({"text": "Checkout keeps giving 503!"})` returns a Ticket.
A Ticket has two fields:

    status    a whole number, with a description that tells the model it is the HTTP status
    urgency   "low" or "high", and nothing else

    python learn.py check typed_result
    python learn.py hint typed_result
"""

from typing import Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field

PROMPT = ChatPromptTemplate.from_messages([("human", "File a ticket for this complaint: {text}")])


class Ticket(BaseModel):
    """A customer's complaint about an API."""

    # TODO: add the two fields.


def build_reader(model: BaseChatModel) -> Runnable:
    return PROMPT | model  # TODO: this chain ends in an AIMessage. Make it end in a Ticket.
