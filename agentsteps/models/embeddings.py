"""The embedding model that the settings name."""

import os

from langchain_core.embeddings import Embeddings

from agentsteps.base.settings import Settings
from agentsteps.documents.embeddings import CachedEmbeddings, HashedEmbeddings
from agentsteps.documents.minilm import MiniLMEmbeddings


def build_embeddings(settings: Settings) -> Embeddings:
    if settings.embedding_model == "fake":
        return HashedEmbeddings()
    if settings.embedding_model == "local":
        return CachedEmbeddings(MiniLMEmbeddings(), "local 2")
    from agentsteps.models.hosted import hosted_embeddings

    # Two servers may give one name to different models.
    others = (
        os.environ.get(name) for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OLLAMA_HOST")
    )
    name = repr([settings.embedding_model, settings.base_url, *others])
    return CachedEmbeddings(hosted_embeddings(settings), name)
