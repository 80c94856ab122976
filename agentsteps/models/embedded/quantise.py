"""Weights to fewer bits, in the layout of ONNX Runtime's MatMulNBits.

Each block of a row has a scale and a zero, and a weight is `scale * (level - zero)`.
"""

from typing import NamedTuple

import numpy as np

ROWS = 64  # at a time: few enough to stay in the processor's cache
TINY = np.float32(1e-30)  # keeps a block of zeros from dividing by zero


class Quantised(NamedTuple):
    levels: np.ndarray
    scales: np.ndarray
    zeros: np.ndarray


def quantise(matrix: np.ndarray, bits: int, block: int) -> Quantised:
    parts = (_fit(matrix[row : row + ROWS], bits, block) for row in range(0, len(matrix), ROWS))
    levels, scales, zeros = map(np.concatenate, zip(*parts, strict=True))
    if bits == 4:  # two to a byte
        levels, zeros = (part[..., ::2] | part[..., 1::2] << 4 for part in (levels, zeros))
    return Quantised(levels, scales, zeros)


def _fit(rows: np.ndarray, bits: int, block: int) -> Quantised:
    """Span each block's range, then move its scale to the least squared error."""
    # One block a column: numpy sums across rows far faster than along short ones.
    blocks = np.ascontiguousarray(rows.reshape(-1, block).T, dtype=np.float32)
    top = 2**bits - 1
    low, high = np.minimum(blocks.min(0), 0), np.maximum(blocks.max(0), 0)
    zero = np.rint(-low * top / (high - low + TINY))
    scale = (high - low) / (top + 0.5)
    for _ in range(2):
        steps = np.rint(blocks / (scale + TINY)).clip(-zero, top - zero)
        scale = np.einsum("ij,ij->j", steps, blocks) / (np.einsum("ij,ij->j", steps, steps) + TINY)
    return Quantised(
        (steps + zero).astype(np.uint8).T.reshape(len(rows), -1, block),
        scale.reshape(len(rows), -1),
        zero.astype(np.uint8).reshape(len(rows), -1),
    )
