"""Keyword scores: BM25 over the terms of terms.py."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from agentsteps.documents.progress import with_progress
from agentsteps.documents.terms import terms, words


class KeywordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        numbers: dict[str, int] = defaultdict(count().__next__)
        corpus = [
            [numbers[term] for term in terms(words(text)) or [""]]
            for text in with_progress(texts, "Indexing keywords.")
        ]
        self.size = len(texts)
        self.stopwords = frozenset(bm25s.stopwords.STOPWORDS_EN_PLUS)
        self.bm25 = bm25s.BM25(k1=1.2)
        self.bm25.index((corpus, dict(numbers)), create_empty_token=False, show_progress=False)

    def scores(self, query: str) -> np.ndarray:
        """One score for each text. They rank the texts, but have no scale of their own."""
        # Words such as "what" count half. A number counts double, to make up for its few terms.
        telling = self._telling_words(query)
        numbers = [word for word in telling if word.isdecimal()]
        found = terms(words(query)) + terms(telling) + terms(numbers) * 2
        found += [term for term in found if term[0] == "="]
        return np.asarray(self.bm25.get_scores_from_ids(self.bm25.get_tokens_ids(found)))

    def coverage(self, query: str, text: str) -> float:
        """How much of the query stands in the text, from 0 to 1. Rare terms count for more."""
        rarity = {term: self._rarity(term) for term in terms(self._telling_words(query))}
        shared = rarity.keys() & terms(words(text))
        return sum(rarity[term] for term in shared) / (sum(rarity.values()) or 1)

    def _telling_words(self, query: str) -> list[str]:
        return [word for word in words(query) if word not in self.stopwords]

    def _rarity(self, term: str) -> float:
        number, starts = self.bm25.vocab_dict.get(term), self.bm25.scores["indptr"]
        texts_with_it = 1 if number is None else starts[number + 1] - starts[number]
        return math.log(1 + self.size / texts_with_it)
