"""Weights as small integers, which a CPU multiplies about twice as fast as 4-bit blocks.

A row shares one scale, so one outlier would cost all its other values their precision. Multiplying
both the weights and the activations by an orthogonal matrix spreads the outliers out, and leaves
their product as it was. The idea is QuaRot's (Ashkboos and others, 2024).
"""

from functools import reduce

import numpy as np

BLOCK = 64  # values that are rotated together
HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / np.sqrt(BLOCK)).astype("f")
LARGEST = 63  # 7 bits: AVX2 adds two products in 16 bits, and with 8 they could overflow
TINY = np.float32(1e-20)  # keeps a row of zeros from dividing by zero


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Integers and a scale for each row. Their product is the rotated matrix."""
    rotated = (matrix.astype("f").reshape(-1, BLOCK) @ HADAMARD).reshape(matrix.shape)
    scales = np.maximum(rotated.max(1), -rotated.min(1)) / LARGEST + TINY
    rotated /= scales[:, None]
    return np.rint(rotated, out=rotated).astype(np.int8), scales
