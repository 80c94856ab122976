"""Step 2: small parts compose into a chain, with the | operator.

In step 1 we built each list of messages by hand and took the text out of each reply. LangChain
has a part for each of those jobs. Each part is a Runnable: it has invoke, stream and batch. A chain
of them is a Runnable too. This way of joining parts is LCEL, the LangChain Expression Language.

    python step2_lcel_chains.py
    python step2_lcel_chains.py "Why do APIs limit requests?"
"""

from typing import Literal

from agentsteps import chat_model, command_line, heading, insight, show, show_stream

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field

# A prompt is what you send to a model. A template is a prompt with {variables} to fill.
PROMPT = ChatPromptTemplate.from_messages(
    [
        ("system", "You explain things to {audience}. Answer in one short sentence."),
        ("human", "{question}"),
    ]
)


def build_chain(model: BaseChatModel) -> Runnable:
    """Each part's output is the next one's input: dict -> messages -> AIMessage -> str."""
    return PROMPT | model | StrOutputParser()


# Pydantic classes describe data. The model is shown the names, types and descriptions.
class RateLimit(BaseModel):
    """A rate limit stated in a text."""

    requests: int = Field(description="How many requests are allowed")
    period: Literal["second", "minute", "hour", "day"]


def build_extractor(model: BaseChatModel) -> Runnable:
    """This chain returns a RateLimit object, not a string. That is called structured output."""
    prompt = ChatPromptTemplate.from_messages([("human", "Extract the rate limit: {text}")])
    # with_structured_output makes the model fill in the class, and returns an instance of it.
    return prompt | model.with_structured_output(RateLimit)


def ask(model: BaseChatModel, question: str) -> str:
    show(f"Question: {question}")
    # show_stream is step 1's loop: it prints each chunk, and returns them added together.
    return show_stream(build_chain(model).stream({"audience": "a beginner", "question": question}))


def demo(model: BaseChatModel) -> None:
    heading("A template turns a dict into messages")
    inputs = {"audience": "a programmer", "question": "What does HTTP status 429 mean?"}
    show(inputs, PROMPT.invoke(inputs).to_messages())

    heading("Building a chain runs nothing")
    chain = build_chain(model)
    show(f"PROMPT | model | StrOutputParser() is a {type(chain).__name__}, waiting for input.")

    heading("invoke: one input, one whole output")
    show(chain.invoke(inputs))

    heading("stream: the same chain, piece by piece")
    ask(model, "Why do servers limit requests?")

    heading("batch: the same chain, over many inputs")
    audiences = ["a child", "a network engineer"]
    question = "What is a rate limit?"
    answers = chain.batch([{"audience": who, "question": question} for who in audiences])
    for who, answer in zip(audiences, answers, strict=True):
        show(f"To {who}: {answer}")

    heading("Structured output: an object that your code can use, not a string")
    text = "Free accounts may make 500 requests every hour."
    limit = build_extractor(model).invoke({"text": text})
    show(text, limit)

    insight("Every part is a Runnable, and so is a chain: each has invoke, stream and batch.")


def main() -> None:
    with command_line(__file__) as args:
        model = chat_model()
        if args.question:
            ask(model, args.question)
        else:
            demo(model)


if __name__ == "__main__":
    main()
