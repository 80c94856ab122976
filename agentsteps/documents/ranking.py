"""Keyword scores, blended with those of a vector search.

Embeddings find a paraphrase and miss a rare name or number; keywords do the opposite.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from agentsteps.documents.embeddings import trust_in
from agentsteps.documents.keywords import KeywordIndex

# A passage is relevant when either raw score reaches its bar. A rank or a z-score cannot say:
# even among useless passages, one comes first.
MIN_COSINE = 0.3
MIN_COVERAGE = 0.4
MIN_COVERAGE_ALONE = 0.26  # lower, where no cosine can come to a paraphrase's rescue

Search = Callable[[str, int], list[tuple[Document, float]]]


def with_keywords(search: Search, chunks: Sequence[Document], embeddings: Embeddings) -> Search:
    """The same search, ranking by keywords too. `search` must score by cosine similarity.

    Each Document that it returns says in `metadata["relevant"]` whether it matches at all.
    """
    unique: dict[tuple[str, Any], Document] = {}
    for chunk in chunks:  # a file that repeats itself must not fill every place
        unique.setdefault((chunk.page_content, chunk.metadata.get("source")), chunk)
    distinct, texts = list(unique.values()), [text for text, _ in unique]
    keywords, trust = KeywordIndex(texts), trust_in(embeddings)
    trusts = np.array([trust(text) for text in texts])

    def blended(query: str, k: int) -> list[tuple[Document, float]]:
        scores = z_scores(keywords.scores(query))
        cosines, weights = np.zeros(len(texts)), np.zeros(len(texts))
        if query.strip() and (query_trust := trust(query)):
            by_text = {chunk.page_content: score for chunk, score in search(query, len(chunks))}
            cosines = np.array([by_text[text] for text in texts])
            weights = np.minimum(query_trust, trusts)
            # When even the best match lacks most of the query's words, the query is a
            # paraphrase, and the keyword ranking is mostly chance.
            covered = keywords.coverage(query, texts[scores.argmax()])
            scores *= np.clip(covered / MIN_COVERAGE, 1 - weights.max(), 1)
            scores += weights * z_scores(cosines)
        best = np.argsort(-scores, kind="stable")[:k]
        return [(judged(query, distinct[i], cosines[i], weights[i]), scores[i]) for i in best]

    def judged(query: str, chunk: Document, cosine: float, weight: float) -> Document:
        coverage = keywords.coverage(query, chunk.page_content)
        bar = np.interp(weight, [MIN_COSINE, 1], [MIN_COVERAGE_ALONE, MIN_COVERAGE])
        relevant = bool(cosine * weight >= MIN_COSINE or coverage >= bar)
        return Document(chunk.page_content, metadata={**chunk.metadata, "relevant": relevant})

    return blended


def z_scores(scores: np.ndarray) -> np.ndarray:
    """Scores as standard deviations from their mean, so that two kinds can be added."""
    return np.asarray((scores - scores.mean()) / (scores.std() or 1), dtype=float)
