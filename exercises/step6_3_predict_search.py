"""Predict: what does a search of vectors return?

After step 6; about 5 minutes.

Goal: read the code without running it, and replace each None below with a number. FaissStore is
the lesson's own class, so you may look at it there.

    python learn.py check predict_search
    python learn.py hint predict_search
"""

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever

from step6_rag import FaissStore

CHUNKS = [
    "A token bucket allows bursts.",
    "A leaky bucket smooths traffic.",
    "A fixed window counts requests per period.",
    "Status 429 means too many requests.",
    "Clients should wait before they retry.",
]


def build_retriever(embeddings: Embeddings) -> BaseRetriever:
    return FaissStore.from_texts(CHUNKS, embeddings).as_retriever(search_kwargs={"k": 3})


def search(retriever: BaseRetriever) -> list[Document]:
    return retriever.invoke("How do I bake bread?")


TEXTS_EMBEDDED_TO_BUILD = None  # how many texts build_retriever turns into vectors
TEXTS_EMBEDDED_TO_SEARCH = None  # how many more search does
CHUNKS_FOUND = None  # how many Documents search returns
