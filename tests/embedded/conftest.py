"""A Granite with random weights, small enough to make on the spot. It runs on the real engine."""

import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from agentsteps.models.embedded import LocalChatModel, engine, turn, weights
from agentsteps.models.embedded.convert import convert

MARKERS = ["<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>"]
CONFIG = {
    "hidden_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "attention_multiplier": 0.1,
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.5,
    "logits_scaling": 2.0,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000.0,
}


def byte_tokenizer():
    """One token a byte, in the alphabet that byte-level tokenizers write bytes in."""
    seen = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [*map(chr, seen), *(chr(256 + n) for n in range(256 - len(seen)))]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    vocab = {token: n for n, token in enumerate(MARKERS + letters)}
    return {
        "added_tokens": [{"id": vocab[m], "content": m, "special": True, **flags} for m in MARKERS],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }


@pytest.fixture(scope="session")
def tensors():
    shapes = {"embed_tokens": (259, 128), "norm": (128,)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.{n}_layernorm": (128,) for n in ("input", "post_attention")}
        shapes |= {f"{layer}.self_attn.{n}_proj": (128, 128) for n in "qo"}
        shapes |= {f"{layer}.self_attn.{n}_proj": (64, 128) for n in "kv"}
        shapes |= {f"{layer}.mlp.{n}_proj": (256, 128) for n in ("gate", "up")}
        shapes[f"{layer}.mlp.down_proj"] = (128, 256)
    normal = np.random.default_rng(1).normal
    return {
        name: normal(len(shape) == 1, 0.12, shape).astype(ml_dtypes.bfloat16)
        for name, shape in shapes.items()
    }


@pytest.fixture(scope="session")
def published(tmp_path_factory, tensors):
    """The files as a publisher would offer them."""
    folder = tmp_path_factory.mktemp("published")
    save_file({f"model.{k}.weight": v for k, v in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG), "utf-8")
    (folder / "tokenizer.json").write_text(json.dumps(byte_tokenizer()), "utf-8")
    return folder


@pytest.fixture(scope="session")
def converted(tmp_path_factory, published):
    folder = tmp_path_factory.mktemp("converted") / "작은 model"
    convert(published, folder)
    return folder


@pytest.fixture
def tiny(converted, monkeypatch):
    monkeypatch.setattr(weights, "model_folder", lambda: converted)
    monkeypatch.setattr(engine, "_engine", engine.Engine())
    monkeypatch.setattr(turn, "guide", lambda: "A short guide.\n")
    return LocalChatModel(max_tokens=30)
