"""The chat model and the embedding model that the settings name."""

from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from agentsteps.base.settings import load_settings
from agentsteps.base.terminal import announce


def chat_model(name: str | None = None, **options: Any) -> BaseChatModel:
    """The model that LLM_MODEL names, or `name`. Options such as temperature go to the model."""
    settings = load_settings()
    if name is None:
        announce(settings.banner)
    name = name or settings.model
    # Each branch imports only what it needs: a provider's client takes a second to load.
    if name == "fake":
        from agentsteps.fake import ScriptedChatModel
        from agentsteps.models.scripted import demonstrations

        return ScriptedChatModel(demonstrations(), **options)
    if name == "local":
        from agentsteps.models.embedded import LocalChatModel

        return LocalChatModel(context_tokens=settings.context_tokens, **options)
    from agentsteps.models.hosted import hosted_chat_model

    return hosted_chat_model(name, settings, options)


def embedding_model() -> Embeddings:
    """The model that EMBEDDING_MODEL names."""
    from agentsteps.models.embeddings import build_embeddings

    return build_embeddings(load_settings())


def prepare_model() -> None:
    """Say which model will answer and, on first use of the embedded one, fetch it."""
    settings = load_settings()
    announce(settings.banner)
    if settings.model == "local":
        from agentsteps.models.embedded import prepare

        prepare()
