"""Write: a chain that translates.

On the short path. After step 2; about 10 minutes.

Goal: return a chain that takes a dict with the keys "language" and "text", and gives a string.

    build_translator(model).invoke({"language": "Korean", "text": "Too many requests"})

In a system message, say "translate" and name the language. Send the text as a human message.
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable


def build_translator(model: BaseChatModel) -> Runnable:
    # --- starter
    # # TODO: write a template with two {variables}, and join it to the other parts of the chain.
    # return model
    # --- solution
    prompt = ChatPromptTemplate.from_messages(
        [("system", "Translate the user's text into {language}."), ("human", "{text}")]
    )
    return prompt | model | StrOutputParser()
    # --- end


# Why it works: each part's output is the next one's input: a dict, then messages, then an
# AIMessage, then a string. The chain has invoke, stream and batch because its parts do.
