"""Step 6. An answer is a sentence out of the passages that the search really returned."""

import re

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Reply, Script, call


def search_if_able(sent: Received) -> AIMessage | str:
    if not sent.tools:
        return "I have never heard of that, so I cannot say."
    return call("search_documents", query=sent.question)


def closest_sentence(sent: Received) -> str:
    """The sentence that shares the most words with the question."""
    asked = set(re.findall(r"\w{3,}", sent.question.lower()))
    lines = (line for line in sent.results[-1].splitlines() if not line.startswith(("[", "#")))
    sentences = [sentence for line in lines for sentence in re.split(r"(?<=[.!?]) ", line)]
    return max(sentences, key=lambda s: len(asked.intersection(re.findall(r"\w+", s.lower()))))


LOOK_IT_UP: list[Reply] = [search_if_able, closest_sentence]

SCRIPT: Script = {
    "How many requests per minute does Larkspur allow on its Seedling plan?": LOOK_IT_UP,
    "When is the launch?": LOOK_IT_UP,
    "What is jitter?": LOOK_IT_UP,
    "Hello!": ["Hello! Ask me anything about your documents."],
}
