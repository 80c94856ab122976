"""Keyword search with BM25, which scores a text by the query's terms in it, rare ones most."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count

import numpy as np

from agentsteps.base.tqdm_lock import use_thread_lock
from agentsteps.documents.progress import with_progress
from agentsteps.documents.terms import terms, words


class KeywordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        use_thread_lock()
        numbers: dict[str, int] = defaultdict(count().__next__)
        corpus = [
            [numbers[term] for term in terms(words(text)) or [""]]
            for text in with_progress(texts, "Indexing keywords.")
        ]
        bm25 = bm25s.BM25(k1=1.2)
        bm25.index((corpus, dict(numbers)), create_empty_token=False, show_progress=False)
        self.size, self.numbers, self.matrix = len(texts), bm25.vocab_dict, bm25.scores
        self.stopwords = frozenset(bm25s.stopwords.STOPWORDS_EN_PLUS)

    def z_scores(self, query: str) -> np.ndarray:
        """Each text's score, in standard deviations from the mean, so that cosines can be added."""
        # Words such as "what" count half. A number counts double, to make up for its few terms.
        content_words = [word for word in words(query) if word not in self.stopwords]
        found = (
            terms(words(query))
            + terms(content_words)
            + terms([w for w in content_words if w.isdecimal()]) * 2
        )
        scores = np.zeros(self.size, "float32")
        for term, times in Counter(found + [term for term in found if term[0] == "="]).items():
            column = self._column(term)
            np.add.at(scores, self.matrix["indices"][column], times * self.matrix["data"][column])
        return np.asarray((scores - scores.mean()) / (scores.std() or 1), dtype=float)

    def coverage(self, query: str) -> Callable[[str], float]:
        """The share of the query's terms in a text, weighted by inverse document frequency."""
        query_terms = terms([word for word in words(query) if word not in self.stopwords])
        frequency = {term: len(self.matrix["indices"][self._column(term)]) for term in query_terms}
        idf = {term: math.log(1 + self.size / max(1, n)) for term, n in frequency.items()}
        total = sum(idf.values()) or 1
        return cache(lambda text: sum(idf[t] for t in idf.keys() & terms(words(text))) / total)

    def _column(self, term: str) -> slice:
        """Where the matrix holds the scores of the texts with this term."""
        number, starts = self.numbers.get(term), self.matrix["indptr"]
        return slice(0) if number is None else slice(starts[number], starts[number + 1])
