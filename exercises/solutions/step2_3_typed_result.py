"""Write: turn a complaint into an object that code can use.

After step 2; about 10 minutes.

Goal: `build_reader(model).invoke({"text": "Checkout keeps giving 503!"})` returns a Ticket.
A Ticket has two fields:

    status    a whole number, with a description that tells the model it is the HTTP status
    urgency   "low" or "high", and nothing else
"""

from typing import Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field

PROMPT = ChatPromptTemplate.from_messages([("human", "File a ticket for this complaint: {text}")])


class Ticket(BaseModel):
    """A customer's complaint about an API."""

    # --- starter
    # # TODO: add the two fields.
    # --- solution
    status: int = Field(description="The HTTP status code that the customer got")
    urgency: Literal["low", "high"]
    # --- end


def build_reader(model: BaseChatModel) -> Runnable:
    # --- starter
    # return PROMPT | model  # TODO: this chain ends in an AIMessage. Make it end in a Ticket.
    # --- solution
    return PROMPT | model.with_structured_output(Ticket)
    # --- end


# Why it works: the class does two jobs. Its names, types and descriptions tell the model what to
# write, and then it checks what the model wrote, so your code gets a valid Ticket or an error.
