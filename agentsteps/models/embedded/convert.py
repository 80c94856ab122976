"""The publisher's safetensors, as an ONNX model a third of the size."""

import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401  (teaches numpy the weights' type, bfloat16)
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data
from safetensors import safe_open

from agentsteps.models.embedded.quantise import quantise

PARTS = 5  # the runtime holds a part twice while it loads it, so the network comes in several
RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
# Bits a weight, and weights a block. The small matrices that suffer most from rounding keep 8.
COARSE, FINE = (4, 64), (8, 128)
DELICATE = ("embed_tokens", "q_proj", "k_proj", "v_proj")


def convert(source: Path, target: Path, track: Callable[[range], Iterable[int]] = iter) -> None:
    """From one folder to another. `track` wraps the loop, to show progress."""
    target.mkdir()
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)
    config = json.loads((source / "config.json").read_bytes())
    parts = np.array_split(range(config["num_hidden_layers"]), PARTS)
    with (target / "weights").open("wb") as file:
        for number in track(range(PARTS)):
            if layers := parts[number].tolist():
                model = _Graph(source, config, file).build(layers)
                (target / f"part{number}.onnx").write_bytes(model)


class _Graph:
    """Granite's transformer, written out as operators. Weights go to the file as they are met."""

    def __init__(self, source: Path, config: dict[str, Any], file: BinaryIO) -> None:
        self.source, self.config, self.file = source, config, file
        self.nodes: list[Any] = []
        self.tensors: list[TensorProto] = []

    def build(self, layers: list[int]) -> bytes:
        """These layers, from "in" to "out". The first takes tokens, and the last gives scores."""
        config, x = self.config, "in"
        memory = [f"{kind}{layer}" for layer in layers for kind in "kv"]
        inputs = _ports(TensorProto.FLOAT if layers[0] else TensorProto.INT32, "in")
        inputs += _ports(TensorProto.INT32, "last", "total", "wanted")
        inputs += _ports(TensorProto.FLOAT, "cos", "sin", *memory)
        outputs = _ports(TensorProto.FLOAT, "out", *(f"{name}+" for name in memory))
        if layers[0] == 0:
            table = self.read("embed_tokens").astype(np.float32) * config["embedding_multiplier"]
            x = self.op("Gather", self.store(table.astype(np.float16)), x)
            x = self.op("Cast", x, to=TensorProto.FLOAT)
        for layer in layers:
            x = self.op("Add", x, self.attention(x, layer))
            x = self.op("Add", x, self.feed_forward(x, layer))
        if layers[-1] == config["num_hidden_layers"] - 1:
            x = self.norm(self.op("Gather", x, "wanted", axis=1), "norm")
            x = self.linear(x, "embed_tokens", 1 / config["logits_scaling"])
        self.nodes.append(helper.make_node("Identity", [x], ["out"]))
        graph = helper.make_graph(self.nodes, "granite", inputs, outputs, self.tensors)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()

    def attention(self, x: str, layer: int) -> str:
        config, name = self.config, f"layers.{layer}.self_attn"
        x = self.norm(x, f"layers.{layer}.input_layernorm")
        projected = [self.linear(x, f"{name}.{kind}_proj") for kind in "qkv"]
        node = helper.make_node(
            "GroupQueryAttention",
            [*projected, f"k{layer}", f"v{layer}", "last", "total", "cos", "sin"],
            [name, f"k{layer}+", f"v{layer}+"],
            domain=RUNTIME,
            num_heads=config["num_attention_heads"],
            kv_num_heads=config["num_key_value_heads"],
            scale=config["attention_multiplier"],
            do_rotary=1,
        )
        self.nodes.append(node)
        return self.linear(name, f"{name}.o_proj", config["residual_multiplier"])

    def feed_forward(self, x: str, layer: int) -> str:
        name = f"layers.{layer}.mlp"
        x = self.norm(x, f"layers.{layer}.post_attention_layernorm")
        gate = self.op("QuickGelu", self.linear(x, f"{name}.gate_proj"), alpha=1.0, domain=RUNTIME)
        x = self.op("Mul", gate, self.linear(x, f"{name}.up_proj"))
        return self.linear(x, f"{name}.down_proj", self.config["residual_multiplier"])

    def norm(self, x: str, name: str) -> str:
        scale, epsilon = self.store(self.read(name).astype(np.float32)), self.config["rms_norm_eps"]
        return self.op("SimplifiedLayerNormalization", x, scale, epsilon=epsilon, axis=-1)

    def linear(self, x: str, name: str, factor: float = 1.0) -> str:
        matrix = self.read(name)
        bits, block = FINE if name.endswith(DELICATE) else COARSE
        levels, scales, zeros = quantise(matrix, bits, block)
        stored = map(self.store, (levels, scales * factor, zeros))
        shape = {"N": len(matrix), "K": matrix.shape[1], "bits": bits, "block_size": block}
        # Level 4 multiplies in 8-bit integers, which is what reads a prompt fast.
        return self.op("MatMulNBits", x, *stored, **shape, accuracy_level=4, domain=RUNTIME)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def read(self, name: str) -> np.ndarray:
        for path in self.source.glob("*.safetensors"):
            with safe_open(path, "numpy") as file:  # afresh, so that memory holds one tensor
                if (key := f"model.{name}.weight") in list(file.keys()):
                    return file.get_tensor(key)
        raise KeyError(name)

    def store(self, array: np.ndarray) -> str:
        tensor = numpy_helper.from_array(array, f"tensor{len(self.tensors)}")
        self.file.write(bytes(-self.file.tell() % 4096))  # whole pages can be mapped
        set_external_data(tensor, "weights", self.file.tell(), array.nbytes)
        self.file.write(tensor.raw_data)
        tensor.ClearField("raw_data")
        self.tensors.append(TensorProto.FromString(tensor.SerializeToString()))  # lets go of it
        return tensor.name


def _ports(kind: int, *names: str) -> list[Any]:
    return [helper.make_tensor_value_info(name, kind, None) for name in names]
