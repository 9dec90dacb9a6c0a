"""Stochastic rounding from float32 to bfloat16: add noise below the last place, and cut."""

import numpy as np


def with_bits(x, r):
    rounded = (x.view(np.uint32) + r) >> 16
    return np.where(np.isnan(x), 0x7FC0, rounded).astype(np.uint16)


def to_bf16(x):
    return with_bits(x, np.random.default_rng().integers(1 << 16, size=x.shape, dtype=np.uint32))
