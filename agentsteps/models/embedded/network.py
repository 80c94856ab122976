"""The neural network, on ONNX Runtime. Tokens go in, and scores for the next (logits) come out."""

import json
import math
import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

CGROUP = Path("/sys/fs/cgroup")
QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # v2, v1


def threads() -> int:
    """The CPUs that taskset or a container's quota allows. With no limit, 0: one thread a core."""
    every = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else every
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((CGROUP / n).read_text() for n in names).split())
            allowed = min(allowed, max(1, quota // period)) if quota > 0 else allowed
    return allowed if allowed < every else 0


class Cache:
    """A KV cache: what the network computed for the tokens so far, so it need not do so again."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.tokens: list[int] = []
        # Mapped pages take no memory until they are written to.
        self.arrays: np.ndarray = np.ndarray(shape, "f", mmap.mmap(-1, 4 * math.prod(shape)))


class Network:
    def __init__(self, runtime: Any, folder: Path, capacity: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        head = config["hidden_size"] // config["num_attention_heads"]
        layers, heads = config["num_hidden_layers"], config["num_key_value_heads"]
        self.capacity = capacity  # tokens
        self._caches = [Cache((layers, 2, 1, heads, capacity, head)) for _ in ("main", "aside")]
        self.aside = False  # a side prompt uses the second cache, and so spares the conversation's
        frequencies = config["rope_theta"] ** (np.arange(0, head, 2) / -head)
        angles = np.outer(np.arange(capacity), frequencies)  # rotary position embeddings
        self._rotary = {"cos": np.cos(angles).astype("f"), "sin": np.sin(angles).astype("f")}

        self._runtime, self._files = runtime, sorted(folder.glob("part*.onnx"))
        self._parts = [self._open(file, prepack=False) for file in self._files]
        self._prepacked = 0  # how many of the parts are
        if sum(len(part.get_outputs()) - 1 for part in self._parts) != 2 * layers:
            raise FileNotFoundError("a part of the network is missing")

    @property
    def tokens(self) -> list[int]:
        return self._caches[self.aside].tokens

    @property
    def _arrays(self) -> np.ndarray:
        return self._caches[self.aside].arrays

    def _open(self, file: Path, prepack: bool) -> Any:
        runtime, options = self._runtime, self._runtime.SessionOptions()
        options.log_severity_level = 4
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = threads()
        options.enable_cpu_mem_arena = False  # each part would keep working memory of its own
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between runs
        options.add_session_config_entry("session.prepack.enable_parallel", "1")
        options.add_session_config_entry("session.disable_prepacking", "0" if prepack else "1")
        return runtime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def prepack_a_part(self) -> None:
        """Prepacking lays weights out for the CPU, which makes writing much faster.

        It takes seconds, so it is done a part at a time, once the first token is out.
        """
        if (number := self._prepacked) < len(self._parts):
            self._parts[number] = None  # frees its memory first
            self._parts[number] = self._open(self._files[number], prepack=True)
            self._prepacked += 1

    def read(self, tokens: Sequence[int], wanted: int = 1) -> np.ndarray:
        """Read on. The result has a row of scores for each of the last `wanted` tokens."""
        total = len(self.tokens) + len(tokens)
        counts = {
            "in": [tokens],
            "wanted": range(-wanted, 0),
            "last": [total - 1],
            "total": [total],
        }
        inputs = {name: np.array(value, np.int32) for name, value in counts.items()} | self._rotary
        for part in self._parts:
            binding = part.io_binding()
            binding.bind_output("out")
            for name in (port.name for port in part.get_inputs()):
                if name in inputs:
                    binding.bind_cpu_input(name, inputs[name])
                else:  # a layer's keys or values, which are updated in place
                    array = self._arrays[int(name[1:]), "kv".index(name[0])]
                    shared = self._runtime.OrtValue.ortvalue_from_numpy(array)
                    binding.bind_ortvalue_input(name, shared)
                    binding.bind_ortvalue_output(f"{name}+", shared)
            part.run_with_iobinding(binding)
            inputs["in"] = np.array(binding.get_outputs()[0].numpy())
        self.tokens.extend(tokens)
        return inputs["in"][0]

    def rewind(self, tokens: Sequence[int]) -> int:
        """Forget all but the start that `tokens` shares with what was read; return its length."""
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(tokens), len(self.tokens)))
        del self.tokens[shared:]
        return shared

    def snapshot(self) -> np.ndarray:
        return self._arrays[..., : len(self.tokens), :].astype(np.float16)

    def restore(self, tokens: Sequence[int], snapshot: np.ndarray) -> None:
        self.tokens.clear()
        self._arrays[..., : len(tokens), :] = snapshot
        self.tokens.extend(tokens)
