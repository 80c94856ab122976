"""The publisher's safetensors, as one small file in llama.cpp's format, GGUF."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from gguf.utility import LocalTensor, SafetensorsLocal

from agentsteps.local.quantise import q4_k

# Small tensors that suffer most from rounding keep eight bits. The rest get four.
DELICATE = ("token_embd", "attn_k", "attn_v")
ROWS = 64  # at a time: few enough to stay in the processor's cache


def convert(source: Path, target: Path, track: Callable[[list], Iterable] = iter) -> None:
    """Convert the model in the folder `source`. `track` wraps the loop, to show progress."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, json.loads((source / "tokenizer.json").read_bytes()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    tensors = [
        (names.get_name(name, try_suffixes=[".weight"]), tensor)
        for file in sorted(source.glob("*.safetensors"))
        for name, tensor in SafetensorsLocal(file).tensors.items()
    ]
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in track(tensors):
        data, kind = _shrink(name, tensor)
        if "attn_q" in name or "attn_k" in name:
            # Position encoding turns pairs of rows. llama.cpp wants each pair side by side.
            data = data.reshape(-1, 2, head_size // 2, data.shape[1]).swapaxes(1, 2)
            data = data.reshape(-1, data.shape[-1])
        writer.add_tensor(name, data, raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _shrink(name: str, tensor: LocalTensor) -> tuple[np.ndarray, Format]:
    raw = np.asarray(tensor.mmap_bytes()).view(np.uint16).reshape(tensor.shape)
    if raw.ndim == 1:
        return _widen(raw), Format.F32
    parts = (_widen(raw[row : row + ROWS]) for row in range(0, len(raw), ROWS))
    if any(part in name for part in DELICATE):
        return np.vstack([gguf.quantize(part, Format.Q8_0) for part in parts]), Format.Q8_0
    return np.vstack([q4_k(part) for part in parts]), Format.Q4_K


def _widen(bfloat16: np.ndarray) -> np.ndarray:
    """A bfloat16 is the upper half of a float32."""
    return np.left_shift(bfloat16, 16, dtype=np.uint32).view(np.float32)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
