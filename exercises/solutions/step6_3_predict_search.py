"""Predict: what does a vector search return?

After step 6; about 5 minutes.

Goal: read the code without running it, and replace each None below with a number. build_search is
the lesson's own function, so you may look at it there.
"""

from collections.abc import Callable

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from step6_rag import build_search

CHUNKS = [
    "A token bucket allows bursts.",
    "A leaky bucket smooths traffic.",
    "A fixed window counts requests per period.",
    "Status 429 means too many requests.",
    "Clients should wait before they retry.",
]


def build(embeddings: Embeddings) -> Callable:
    return build_search([Document(text) for text in CHUNKS], embeddings)


def look_up(search: Callable) -> list[tuple[Document, float]]:
    return search("How do I bake bread?", 3)


# --- starter
# TEXTS_EMBEDDED_TO_BUILD = None  # how many texts build turns into vectors
# TEXTS_EMBEDDED_TO_SEARCH = None  # how many more look_up does
# CHUNKS_FOUND = None  # how many chunks look_up returns
# --- solution
TEXTS_EMBEDDED_TO_BUILD = 5
TEXTS_EMBEDDED_TO_SEARCH = 1
CHUNKS_FOUND = 3
# --- end

# Why it works: the chunks are embedded once, and a search embeds only its query. It returns the k
# nearest chunks however far away they are, so being found does not make a passage relevant.
