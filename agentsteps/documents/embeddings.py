"""The cache that keeps vectors on disk, and the weight of each model's vectors in a search."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from hashlib import sha256

import numpy as np
from langchain_core.embeddings import Embeddings

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import cache_folder
from agentsteps.documents.minilm import MiniLMEmbeddings, english_share
from agentsteps.documents.progress import with_progress
from agentsteps.documents.terms import hashed_vector

BATCH = 64  # texts are saved in batches, so Ctrl-C loses at most this many


def vector_weight_for(model: Embeddings | None) -> Callable[[str], float]:
    """A function from a text to the weight of its vector against keyword scores, from 0 to 1."""
    model = model.model if isinstance(model, CachedEmbeddings) else model
    if isinstance(model, MiniLMEmbeddings):
        # Its vocabulary covers about 90% of English text, and 20% of German or Spanish.
        return lambda text: min(1.0, english_share(text) / 0.7)
    # Hashed words are only a worse kind of keyword score.
    return lambda text: 0.2 if isinstance(model, HashedEmbeddings) else 1.0


class HashedEmbeddings(Embeddings):
    """No model at all: texts are close when they share words."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [hashed_vector(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return hashed_vector(text)


class CachedEmbeddings(Embeddings):
    """Vectors are stored under a hash of the model's name and the text, so none can go stale."""

    def __init__(self, model: Embeddings, name: str) -> None:
        self.model, self.name = model, name

    def embed_query(self, text: str) -> list[float]:
        return self.model.embed_query(text)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        path = cache_folder() / "embeddings.sqlite"
        keys = {t: sha256(f"{self.name}\0{t}".encode(errors="replace")).digest() for t in texts}
        select = "SELECT vector FROM vectors WHERE key = ?"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=60)) as db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                new = [text for text in keys if not db.execute(select, [keys[text]]).fetchone()]
                label = f"Embedding {len(new):,} new passages. Ctrl-C keeps the work done so far."
                for start in with_progress(range(0, len(new), BATCH), label):
                    batch = new[start : start + BATCH]
                    vectors = np.array(self.model.embed_documents(batch), "<f4")
                    rows = zip(map(keys.get, batch), map(np.ndarray.tobytes, vectors), strict=True)
                    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                    db.commit()
                stored = (db.execute(select, [keys[text]]).fetchone()[0] for text in texts)
                return [np.frombuffer(vector, "<f4").tolist() for vector in stored]
        except sqlite3.Error as error:
            raise ExplainedError(
                f"Cannot use the embedding cache {path} ({error}). Check the free disk space, or "
                "delete that file: it is made again."
            ) from error
