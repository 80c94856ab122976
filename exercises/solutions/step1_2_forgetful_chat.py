"""Fix: a chat that forgets its own words.

After step 1; about 5 minutes.

    You  Suggest a name for my API.
    AI   How about Tangerine?
    You  Why that name?
    AI   Which name do you mean?

Goal: fix `chat`, so that every question is sent with the whole conversation before it.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage


def chat(model: BaseChatModel, questions: list[str]) -> list[str]:
    """Ask the questions in turn, as one conversation, and return the answers."""
    history: list[BaseMessage] = [SystemMessage("You are a concise tutor.")]
    answers: list[str] = []
    for question in questions:
        history.append(HumanMessage(question))
        reply = model.invoke(history)
        # --- starter
        # --- solution
        history.append(reply)
        # --- end
        answers.append(reply.text)
    return answers


# Why it works: a model remembers nothing, not even what it said a moment ago. Its replies are
# part of the conversation only if your code puts them in the list that it sends next.
