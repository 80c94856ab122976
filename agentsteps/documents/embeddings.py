"""The configured embedding model, behind a cache that is kept on disk."""

import hashlib
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing

import numpy as np
from langchain_core.embeddings import Embeddings

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import cache_folder
from agentsteps.base.settings import Settings
from agentsteps.documents.minilm import MiniLMEmbeddings, english_share
from agentsteps.documents.progress import with_progress
from agentsteps.documents.terms import hashed_vector

BATCH = 64  # the most texts that a Ctrl-C can cost


def build_embeddings(settings: Settings) -> Embeddings:
    if settings.embedding_model == "fake":
        return HashedEmbeddings()
    if settings.embedding_model == "local":
        return CachedEmbeddings(MiniLMEmbeddings(), "local 1")
    from agentsteps.models.hosted import hosted_embeddings

    # Two servers may give one name to different models.
    others = (
        os.environ.get(name) for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OLLAMA_HOST")
    )
    name = repr([settings.embedding_model, settings.base_url, *others])
    return CachedEmbeddings(hosted_embeddings(settings), name)


def trust_in(model: Embeddings | None) -> Callable[[str], float]:
    """How much the model's vector for a text is worth beside keyword scores, from 0 to 1."""
    model = model.model if isinstance(model, CachedEmbeddings) else model
    if isinstance(model, MiniLMEmbeddings):
        # It knows about nine tenths of English text, and a fifth of German or Spanish.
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
    """Vectors are filed under a hash of the model's name and the text, so none can go stale."""

    def __init__(self, model: Embeddings, name: str) -> None:
        self.model, self.name = model, name

    def embed_query(self, text: str) -> list[float]:
        return self.model.embed_query(text)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        path = cache_folder() / "embeddings.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=60)) as db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                vectors = {text: self._load(db, text) for text in texts}
                self._embed_missing(db, vectors)
        except sqlite3.Error as error:
            raise ExplainedError(
                f"Cannot use the embedding cache {path} ({error}). Check the free disk space, or "
                "delete that file: it is made again."
            ) from error
        return [np.frombuffer(vectors[text], dtype="<f4").tolist() for text in texts]

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self.name}\0{text}".encode(errors="replace")).digest()

    def _load(self, db: sqlite3.Connection, text: str) -> bytes:
        row = db.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(text)]).fetchone()
        return row[0] if row else b""

    def _embed_missing(self, db: sqlite3.Connection, vectors: dict[str, bytes]) -> None:
        missing = [text for text, vector in vectors.items() if not vector]
        batches = [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
        label = f"Embedding {len(missing):,} new passages. Ctrl-C keeps the work done so far."
        for batch in with_progress(batches, label):
            for text, vector in zip(batch, self.model.embed_documents(batch), strict=True):
                vectors[text] = np.array(vector, dtype="<f4").tobytes()
            with db:
                rows = [(self._key(text), vectors[text]) for text in batch]
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
