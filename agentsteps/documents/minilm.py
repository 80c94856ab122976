"""The default embedding model: all-MiniLM-L6-v2, 8-bit, on ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import cache_folder
from agentsteps.base.terminal import err
from agentsteps.base.tqdm_lock import use_thread_lock
from agentsteps.documents.terms import hashed_vector, is_mostly_latin, words

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
SIZES = {"tokenizer.json": 711_661, "onnx/model_quantized.onnx": 22_972_370}
MAX_TOKENS = 256  # the length that the model was published for


class MiniLMEmbeddings(Embeddings):
    """The model knows English only. Text in other scripts gets hashed words instead, which
    match better than the model's noise and cost almost nothing."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if any(map(is_mostly_latin, texts)):
            _network()  # loaded once, before the threads ask for it
        # One text per model call, in threads. A batch would need padding, and its 8-bit scaling
        # would make a text's vector depend on the other texts in it.
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(self.embed_query, texts))

    def embed_query(self, text: str) -> list[float]:
        if not is_mostly_latin(text):
            return hashed_vector(text)
        session, tokenizer = _network(), _tokenizer()
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        return list((vector / np.linalg.norm(vector)).tolist())


def english_share(text: str) -> float:
    """The share of a text's letters that are in words of the model's vocabulary."""
    if not is_mostly_latin(text):
        return 0.0
    found = [word for word in words(text) if not word.isdigit()]
    return sum(map(len, filter(_is_known, found))) / max(1, sum(map(len, found)))


@lru_cache(maxsize=50_000)
def _is_known(word: str) -> bool:
    return _tokenizer().token_to_id(word) is not None


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
    return tokenizer.compile()


@cache
def _network() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = _fetch("onnx/model_quantized.onnx")
    _tokenizer()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _fetch(name: str) -> Path:
    """A file of the model. Once all of it is on disk, the hub is never asked again."""
    folder = cache_folder() / "all-MiniLM-L6-v2"
    if not (folder / name).is_file() or (folder / name).stat().st_size != SIZES[name]:
        from huggingface_hub import hf_hub_download

        use_thread_lock()
        if name.endswith(".onnx"):
            err.print(f"Downloading the embedding model {REPOSITORY} (24 MB, once) to {folder}")
        try:
            hf_hub_download(
                REPOSITORY, name, revision=REVISION, local_dir=folder, force_download=True
            )
        except Exception as error:  # the hub, its HTTP client and the disk raise different types
            raise ExplainedError(
                f"Could not download the embedding model {REPOSITORY} to {folder} "
                f"({type(error).__name__}). Check the connection and the free disk space, or set "
                "EMBEDDING_MODEL=fake to search by words alone. LLM_MODEL=fake downloads nothing."
            ) from error
    return folder / name
