"""Weights to llama.cpp's Q4_K, which the gguf package can read but not write.

Q4_K keeps 256 weights in 144 bytes, as eight groups of 32. A weight is `scale * level - offset`
with a level of four bits. A group's scale and offset take six bits each, in units that the
eight groups share. Of llama.cpp's formats, it is the one that reads a prompt fastest on a CPU.
"""

import numpy as np

TINY = np.float32(1e-30)  # keeps a group of zeros from dividing by zero


def q4_k(weights: np.ndarray) -> np.ndarray:
    """Rows of float32, a multiple of 256 long, as rows of Q4_K bytes."""
    # One group a column: numpy sums across rows far faster than along short ones.
    groups = np.ascontiguousarray(weights.reshape(-1, 32).T)
    scale, offset = _fit(groups)
    scale_unit, scales = _six_bits(scale)
    offset_unit, offsets = _six_bits(offset)
    scale = (scale_unit.astype(np.float32) * scales).ravel()
    offset = (offset_unit.astype(np.float32) * offsets).ravel()
    levels = _levels(groups, scale, offset).astype(np.uint8).T.reshape(-1, 4, 2, 32)
    block = [
        scale_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        scales[:, :4] | scales[:, 4:] >> 4 << 6,
        offsets[:, :4] | offsets[:, 4:] >> 4 << 6,
        scales[:, 4:] & 15 | offsets[:, 4:] << 4,
        (levels[:, :, 0] | levels[:, :, 1] << 4).reshape(-1, 128),
    ]
    return np.hstack(block).reshape(len(weights), -1)


def _fit(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Span each group's range, then move the line to the least squared error."""
    offset = np.maximum(-groups.min(0), 0)
    scale = (groups.max(0) + offset) / 15
    mean = groups.mean(0)
    for _ in range(2):
        levels = _levels(groups, scale, offset)
        middle = levels.mean(0)
        levels -= middle
        spread = np.einsum("ij,ij->j", levels, levels)
        slope = np.einsum("ij,ij->j", levels, groups) / (spread + TINY)
        fits = (spread > 0) & (slope * middle >= mean)  # an offset cannot be negative
        scale, offset = np.where(fits, slope, scale), np.where(fits, slope * middle - mean, offset)
    return scale, offset


def _levels(groups: np.ndarray, scale: np.ndarray, offset: np.ndarray) -> np.ndarray:
    levels = groups + offset
    levels *= 1 / (scale + TINY)
    return np.rint(levels, out=levels).clip(0, 15, out=levels)


def _six_bits(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = values.reshape(-1, 8)
    unit = (values.max(1, keepdims=True) / 63).astype(np.float16)
    return unit, np.rint(values / (unit.astype(np.float32) + TINY)).clip(0, 63).astype(np.uint8)
