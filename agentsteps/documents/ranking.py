"""Keyword scores, blended with a vector store's.

Embeddings find a paraphrase and miss a rare name or number; keywords do the opposite.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever
from pydantic import Field

from agentsteps.documents.embeddings import trust_in
from agentsteps.documents.keywords import KeywordIndex

# A passage is relevant when either raw score reaches its bar. A rank or a z-score cannot say:
# even among useless passages, one comes first.
MIN_COSINE = 0.3
MIN_COVERAGE = 0.4
MIN_COVERAGE_ALONE = 0.26  # lower, where no cosine can come to a paraphrase's rescue


def with_keywords(retriever: VectorStoreRetriever, chunks: Sequence[Document]) -> BaseRetriever:
    """The retriever, ranking by keywords too. Its store must score by cosine similarity.

    Each Document that it returns says in `metadata["relevant"]` whether it matches at all.
    """
    distinct: dict[tuple[str, Any], Document] = {}
    for chunk in chunks:  # a file that repeats itself must not fill every place
        distinct.setdefault((chunk.page_content, chunk.metadata.get("source")), chunk)
    texts = [text for text, _ in distinct]
    trust = trust_in(retriever.vectorstore.embeddings)
    return BlendedRetriever(
        store=retriever.vectorstore,
        stored=len(chunks),
        chunks=list(distinct.values()),
        keywords=KeywordIndex(texts),
        trust=trust,
        weights=np.array([trust(text) for text in texts]),
        k=retriever.search_kwargs.get("k", 4),
        metadata=retriever.metadata,
    )


class BlendedRetriever(BaseRetriever):
    store: VectorStore
    stored: int
    chunks: list[Document] = Field(repr=False)
    keywords: KeywordIndex
    trust: Callable[[str], float]
    weights: np.ndarray  # the trust in each chunk's vector
    k: int

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        scores = z_scores(self.keywords.scores(query))
        cosines, weights = np.zeros(len(self.chunks)), np.zeros(len(self.chunks))
        if query.strip() and (trust := self.trust(query)):
            found = self.store.similarity_search_with_score(query, k=self.stored)
            by_text = {document.page_content: score for document, score in found}
            cosines = np.array([by_text.get(chunk.page_content, 0) for chunk in self.chunks])
            weights = np.minimum(trust, self.weights)
            # When even the best match lacks most of the query's words, the query is a
            # paraphrase, and the keyword ranking is mostly chance.
            covered = self.keywords.coverage(query, self.chunks[scores.argmax()].page_content)
            scores *= np.clip(covered / MIN_COVERAGE, 1 - weights.max(), 1)
            scores += weights * z_scores(cosines)
        best = np.argsort(-scores, kind="stable")[: self.k]
        return [self._judged(query, self.chunks[i], cosines[i], weights[i]) for i in best]

    def _judged(self, query: str, chunk: Document, cosine: float, weight: float) -> Document:
        coverage = self.keywords.coverage(query, chunk.page_content)
        bar = np.interp(weight, [0, 1], [MIN_COVERAGE_ALONE, MIN_COVERAGE])
        relevant = bool(cosine * weight >= MIN_COSINE or coverage >= bar)
        return Document(chunk.page_content, metadata={**chunk.metadata, "relevant": relevant})


def z_scores(scores: np.ndarray) -> np.ndarray:
    """Scores as standard deviations from their mean, so that two kinds can be added."""
    return np.asarray((scores - scores.mean()) / (scores.std() or 1), dtype=float)
