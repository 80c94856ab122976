"""The publisher's safetensors, as an ONNX model of half the size."""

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

from agentsteps.models.embedded.quantise import BLOCK, HADAMARD, TINY, quantise

PARTS = 8  # the runtime holds a part twice while it loads it, so the network comes in several
RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
CONSTANTS = {
    "hadamard": HADAMARD,
    "blocks": np.array([-1, BLOCK], np.int64),
    "last_axis": np.array([-1], np.int64),
    "tiny": np.array(TINY),
    "step": np.array(1 / 127, np.float32),
    "zero": np.array(128, np.uint8),
}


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
        self.tensors = [numpy_helper.from_array(array, name) for name, array in CONSTANTS.items()]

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
            x = self.linear(x, "embed_tokens", factor=1 / config["logits_scaling"])
        self.nodes.append(helper.make_node("Identity", [x], ["out"]))
        graph = helper.make_graph(self.nodes, "granite", inputs, outputs, self.tensors)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()

    def attention(self, x: str, layer: int) -> str:
        config, name = self.config, f"layers.{layer}.self_attn"
        x = self.norm(x, f"layers.{layer}.input_layernorm")
        projected = self.linear(x, *(f"{name}.{kind}_proj" for kind in "qkv"))
        node = helper.make_node(
            "GroupQueryAttention",
            [projected, "", "", f"k{layer}", f"v{layer}", "last", "total", "cos", "sin"],
            [name, f"k{layer}+", f"v{layer}+"],
            domain=RUNTIME,
            num_heads=config["num_attention_heads"],
            kv_num_heads=config["num_key_value_heads"],
            scale=config["attention_multiplier"],
            do_rotary=1,
        )
        self.nodes.append(node)
        return self.linear(name, f"{name}.o_proj", factor=config["residual_multiplier"])

    def feed_forward(self, x: str, layer: int) -> str:
        name = f"layers.{layer}.mlp"
        x = self.norm(x, f"layers.{layer}.post_attention_layernorm")
        both, gate, up = self.linear(x, f"{name}.gate_proj", f"{name}.up_proj"), f"{x}g", f"{x}u"
        self.nodes.append(helper.make_node("Split", [both], [gate, up], axis=-1, num_outputs=2))
        x = self.op("Mul", self.op("QuickGelu", gate, alpha=1.0, domain=RUNTIME), up)
        return self.linear(x, f"{name}.down_proj", factor=self.config["residual_multiplier"])

    def norm(self, x: str, name: str) -> str:
        scale, epsilon = self.store(self.read(name).astype(np.float32)), self.config["rms_norm_eps"]
        return self.op("SimplifiedLayerNormalization", x, scale, epsilon=epsilon, axis=-1)

    def linear(self, x: str, *names: str, factor: float = 1.0) -> str:
        """x times these matrices, side by side. Each token is rotated, and rounded to 8 bits."""
        parts = (quantise(self.read(name)) for name in names)
        levels, scales = map(np.concatenate, zip(*parts, strict=True))
        x = self.op("MatMul", self.op("Reshape", x, "blocks"), "hadamard")
        x = self.op("Reshape", x, self.constant(np.array([1, -1, levels.shape[1]], np.int64)))
        peak = self.op("Add", self.op("ReduceMax", self.op("Abs", x), "last_axis"), "tiny")
        x = self.op("QuantizeLinear", self.op("Div", x, peak), "step", "zero")
        matrix, scale = self.store(levels.T), self.store(scales * factor)
        x = self.op("MatMulIntegerToFloat", x, matrix, "step", scale, "zero", domain=RUNTIME)
        return self.op("Mul", x, peak)

    def constant(self, array: np.ndarray) -> str:
        return self.op("Constant", value=numpy_helper.from_array(array))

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
