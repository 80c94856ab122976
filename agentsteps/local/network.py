"""The neural network, on ONNX Runtime: tokens go in, and scores for the next token come out."""

import json
import math
import mmap
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np


class Network:
    """It keeps its working for the tokens that it has read, so it need not read them again."""

    def __init__(self, runtime: Any, folder: Path, room: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        head = config["hidden_size"] // config["num_attention_heads"]
        layers, heads = config["num_hidden_layers"], config["num_key_value_heads"]
        self.room = room
        self.tokens: list[int] = []
        # Mapped pages take no memory until they are written to.
        shape = (layers, 2, 1, heads, room, head)
        self.memory: np.ndarray = np.ndarray(shape, "f", mmap.mmap(-1, 4 * math.prod(shape)))
        angles = np.outer(np.arange(room), config["rope_theta"] ** (np.arange(0, head, 2) / -head))
        self._turns = {"cos": np.cos(angles).astype("f"), "sin": np.sin(angles).astype("f")}

        options = runtime.SessionOptions()
        options.log_severity_level = 4
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) != os.cpu_count():
            options.intra_op_num_threads = len(os.sched_getaffinity(0))  # else: one a core
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between runs
        options.add_session_config_entry("session.prepack.enable_parallel", "1")  # loads sooner
        self._session = runtime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._binding = self._session.io_binding()
        self._binding.bind_output("logits")
        for layer in range(layers):
            for kind, array in zip("kv", self.memory[layer], strict=True):
                shared = runtime.OrtValue.ortvalue_from_numpy(array)  # updated in place
                self._binding.bind_ortvalue_input(f"{kind}{layer}", shared)
                self._binding.bind_ortvalue_output(f"{kind}{layer}+", shared)

    def read(self, tokens: Sequence[int], wanted: int = 1) -> np.ndarray:
        """Read on. The result has a row of scores for each of the last `wanted` tokens."""
        total = len(self.tokens) + len(tokens)
        counts = {"tokens": [tokens], "wanted": range(-wanted, 0), "last": [total - 1]}
        inputs = {name: np.array(value, np.int32) for name, value in counts.items()}
        inputs |= {"total": np.array([total], np.int32), **self._turns}
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.bind_output("logits")
        self._session.run_with_iobinding(self._binding)
        self.tokens += tokens
        return np.array(self._binding.get_outputs()[0].numpy()[0])

    def rewind(self, tokens: Sequence[int]) -> int:
        """Forget all but the start that `tokens` shares with what was read; return its length."""
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(tokens), len(self.tokens)))
        del self.tokens[shared:]
        return shared

    def snapshot(self) -> np.ndarray:
        return self.memory[..., : len(self.tokens), :].astype(np.float16)

    def restore(self, tokens: Sequence[int], snapshot: np.ndarray) -> None:
        self.tokens = []
        self.memory[..., : len(tokens), :] = snapshot
        self.tokens = list(tokens)
