"""Reads .env, and makes the models that it names."""

import os
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain.embeddings import init_embeddings
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

HERE = Path(__file__).parent
load_dotenv(HERE / ".env", override=True)  # .env wins over what happens to be in the shell

DOCUMENTS = HERE / "documents"
DATA = HERE / "data"
POSTGRES_URL = os.environ.get("POSTGRES_URL")
TIMEOUT = float(os.environ.get("MODEL_TIMEOUT") or 120)  # seconds


def required(name: str) -> str:
    if not os.environ.get(name):
        raise RuntimeError(f"{name} is not set. Copy .env.example to .env, and set it there.")
    return os.environ[name]


def chat_model() -> BaseChatModel:
    name = required("CHAT_MODEL")
    options: dict[str, Any] = {"timeout": TIMEOUT, "max_retries": 2}
    if name.startswith("openai:"):  # this client has a second timeout, for streams
        options["stream_chunk_timeout"] = TIMEOUT
    # require_finish_signal makes a stream that breaks off an error, and not a shorter reply.
    return init_chat_model(name, require_finish_signal=True, **options)


def embedding_model() -> Embeddings:
    name = required("EMBEDDING_MODEL")
    options: dict[str, Any] = {}
    if name.startswith("openai:"):  # send text: other servers do not know OpenAI's token ids
        options = {"check_embedding_ctx_length": False, "timeout": TIMEOUT}
    return init_embeddings(name, **options)
