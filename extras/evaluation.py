"""Evaluation: a few questions with known answers turn "it seems fine" into a score.

Read after step 6. A RAG agent can fail in two places: the search misses the passage, or the
model misreads it. So we score the search alone, which needs no chat model, and then the agent.
Add questions to CASES, or change CHUNK_SIZES, and run it again.

    python extras/evaluation.py
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentsteps import chat_model, embedding_model, heading, insight, run_lesson, show
from agentsteps.documents import HANDBOOK, read_documents, with_keywords

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_text_splitters import RecursiveCharacterTextSplitter
from langgraph.graph.state import CompiledStateGraph

import step6_rag


class Case(NamedTuple):
    question: str
    answer: str  # a correct passage, and a correct answer, contain these words
    source: str


# Half use the handbook's own rare words, and half say the same thing in other words.
CASES = (
    Case("For how long does Larkspur suspend an API key?", "19 minutes", "larkspur-api.md"),
    Case("Which RFC defines the status code 429?", "6585", "http-429.md"),
    Case("Which plan allows 830 requests?", "Meadow", "larkspur-api.md"),
    Case("Where does Lua come in?", "atomic", "distributed-limits.md"),
    Case("What does Greenhouse do?", "lifted early", "larkspur-api.md"),
    Case("Which algorithm suits an SMS gateway?", "leaky bucket", "leaky-bucket.md"),
    Case("How do I avoid billing a customer double?", "idempotency key", "client-retries.md"),
    Case("What if our central database has an outage?", "fail open", "distributed-limits.md"),
    Case("How can I stop people guessing credentials?", "login attempts", "sliding-window-log.md"),
    Case("Why add randomness to delays?", "thundering herd", "client-retries.md"),
    Case("How do I allow sudden spikes of traffic?", "largest burst", "token-bucket.md"),
    Case("How many data dumps may I download daily?", "14 exports", "larkspur-api.md"),
)
CHUNK_SIZES = (60, 200, 500, 1500)


def split(chunk_size: int) -> list[Document]:
    splitter = RecursiveCharacterTextSplitter(chunk_size=chunk_size, chunk_overlap=chunk_size // 10)
    return splitter.split_documents(read_documents(HANDBOOK))


def is_hit(search: Callable, case: Case) -> bool:
    """A "hit": one of the top three passages is from the right file and contains the answer."""
    return any(
        found.metadata["source"] == case.source and case.answer in found.page_content
        for found, _score in search(case.question, 3)
    )


def score(chunks: list[Document], cases: Sequence[Case]) -> tuple[int, int]:
    """The hits of step 6's search: by vectors alone, and with keywords too ("hybrid search")."""
    embeddings = embedding_model()
    vectors = step6_rag.build_search(chunks, embeddings)
    hybrid = with_keywords(vectors, chunks, embeddings)
    return sum(is_hit(vectors, c) for c in cases), sum(is_hit(hybrid, c) for c in cases)


def tickets() -> tuple[list[Document], list[Case]]:
    """The handbook's passages rewritten as support tickets, and a question about each."""
    chunks, cases = split(500), []
    for number, chunk in enumerate(chunks, start=60_471):
        chunk.page_content = f"Ticket {number}. We told the customer: {chunk.page_content}"
        cases.append(
            Case(f"What was ticket {number} about?", str(number), chunk.metadata["source"])
        )
    return chunks, cases


def grade(graph: CompiledStateGraph, case: Case) -> dict[str, bool]:
    """Grade the steps (the "trajectory") too: a right answer with no search may be luck."""
    *steps, answer = graph.invoke({"messages": [HumanMessage(case.question)]})["messages"]
    show(steps[0], answer)
    return {
        "searched": any(message.type == "tool" for message in steps),
        "gave the answer": case.answer in answer.text,
        "named the file": case.source in answer.text,
    }


def demo(model: BaseChatModel) -> None:
    heading(f"The search alone: hits out of {len(CASES)}, at each chunk size")
    show("chunk size   vectors   with keywords")
    for size in CHUNK_SIZES:
        alone, hybrid = score(split(size), CASES)
        show(f"{size:10}{alone:10}{hybrid:16}")
    show("Small chunks separate an answer from its subject. Large ones cost more tokens.")

    heading("Why keywords: give each passage a ticket number, and search for that number")
    chunks, cases = tickets()
    show(cases[0].question)
    alone, hybrid = score(chunks, cases)
    show(f"Out of {len(cases)}, vectors find {alone}, and with keywords {hybrid}.")
    show("Vectors often miss an exact name or number. Keywords miss a paraphrase. Use both.")

    heading("The whole agent, on the first three questions")
    graph = step6_rag.build_graph(model)
    grades = [grade(graph, case) for case in CASES[:3]]
    for check in grades[0]:
        show(f"It {check}: {sum(marks[check] for marks in grades)} of {len(grades)}")

    insight(
        "Change one thing, then score again. A dozen questions show only large differences: "
        "collect more from real users, and keep some that you never tune on."
    )


def main() -> None:
    run_lesson(chat_model, demo)


if __name__ == "__main__":
    main()
