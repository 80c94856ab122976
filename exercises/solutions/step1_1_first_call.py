"""Write: send a model its instructions and a question.

On the short path. After step 1; about 5 minutes.

Goal: finish `ask`, so that the model gets your instructions and then the user's
question, each as the right kind of message. Return the text of the reply, as a string.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage


def ask(model: BaseChatModel, instructions: str, question: str) -> str:
    """For example: ask(model, "Answer in French.", "What is HTTP 429?")"""
    # --- starter
    # # TODO: make the list of messages, send it to the model, and return the reply's text.
    # return ""
    # --- solution
    reply = model.invoke([SystemMessage(instructions), HumanMessage(question)])
    return reply.text
    # --- end


# Why it works: a model takes a list of messages and returns one more. The kind of each message
# tells it who is speaking, which is how it knows your instructions from the user's words.
