"""Hybrid search: embeddings find a paraphrase, and keywords find a rare name or number."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import NormalDist

import faiss
import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from agentsteps.documents.embeddings import vector_weight_for
from agentsteps.documents.keywords import KeywordIndex

# A passage is relevant when either raw score reaches its threshold. A rank or a z-score
# cannot show relevance: even among useless passages, one comes first.
MIN_COSINE = 0.3
MIN_COVERAGE = 0.4
MIN_COVERAGE_ALONE = 0.26  # lower, for text in which the vectors cannot find a paraphrase
VECTOR_WEIGHT = 1.5  # the most that a cosine can weigh, where a keyword score weighs 1
NEAREST = 64  # the vector search is asked for this many. The others tie with the last of them.

Search = Callable[[str, int], list[tuple[Document, float]]]


def with_keywords(search: Search, chunks: Sequence[Document], embeddings: Embeddings) -> Search:
    """The same search, ranking by keywords too. `search` must score by cosine similarity.

    Each Document starts with its heading, and says in `metadata["relevant"]` if it matches at all.
    """
    copies: dict[str, dict[str, Document]] = defaultdict(dict)  # a passage -> its chunk by source
    rows: dict[str, list[int]] = defaultdict(list)  # a chunk's text -> its passages' numbers
    for chunk in sorted(chunks, key=lambda chunk: len(chunk.metadata.get("source", ""))):
        heading, text = chunk.metadata.get("heading", ""), chunk.page_content
        if text != heading:
            passage = text if text.startswith(heading) else f"{heading}\n{text}"
            rows[text] += [] if passage in copies else [len(copies)]
            copies[passage].setdefault(chunk.metadata.get("source", ""), chunk)
    passages, weight_of = list(copies), vector_weight_for(embeddings)
    texts = ["\n".join([*list(copies[passage])[:10], passage]) for passage in passages]
    keywords = KeywordIndex(texts)
    passage_weights = np.array([weight_of(passage) for passage in passages])

    def blended(query: str, k: int) -> list[tuple[Document, float]]:
        scores, coverage = keywords.z_scores(query), keywords.coverage(query)
        weights = np.minimum(weight_of(query) if query.strip() else 0, passage_weights)
        cosines = np.zeros(len(texts))
        if weights.any():
            faiss.omp_set_num_threads(1)  # waking a second thread costs more than one search
            found = search(query, max(k, NEAREST))
            cosines[:] = found[-1][1]
            for chunk, cosine in found:
                for row in rows[chunk.page_content]:
                    cosines[row] = cosine
            # When even the best match lacks most of the query's words, the query is a
            # paraphrase, and the keyword ranking is mostly chance.
            scores *= np.clip(coverage(texts[scores.argmax()]) / MIN_COVERAGE, 1 - weights.max(), 1)
            mean, deviation = _distribution([cosine for _, cosine in found], len(chunks))
            scores += VECTOR_WEIGHT * weights * (cosines - mean) / deviation
        results, best = [], np.argpartition(-scores, min(k, len(texts)) - 1)[:k]
        for i in sorted(best, key=lambda i: (-scores[i], i)):
            threshold = np.interp(weights[i], [MIN_COSINE, 1], [MIN_COVERAGE_ALONE, MIN_COVERAGE])
            relevant = bool(
                cosines[i] * weights[i] >= MIN_COSINE or coverage(texts[i]) >= threshold
            )
            files = copies[passages[i]]  # of several copies, the one whose path fits the query
            metadata = files[max(files, key=coverage)].metadata
            where = {key: value for key, value in metadata.items() if key != "heading"}
            results.append(
                (Document(passages[i], metadata=where | {"relevant": relevant}), scores[i])
            )
        return results

    return blended


def _distribution(best: list[float], total: int) -> tuple[float, float]:
    """The mean and standard deviation of `total` scores, from the best of them."""
    if total < 1.2 * len(best) or len(best) < NEAREST:
        # Among a few chunks, a tiny difference would otherwise count as a whole deviation.
        return float(np.mean(best)), max(float(np.std(best)), 0.3 / total**0.5)
    high, low = (NormalDist().inv_cdf(1 - rank / total) for rank in (len(best) // 8, len(best)))
    deviation = max(0.01, (best[len(best) // 8] - best[-1]) / (high - low))
    return best[-1] - low * deviation, deviation
