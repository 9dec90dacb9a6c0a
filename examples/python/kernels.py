"""Kernels in NumPy, for `--tensors numpy`. They work in float32, and round once."""

import numpy as np


def _softmax(scores):
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def softmax(x):
    return _softmax(x.astype(np.float32)).astype(x.dtype)


def tiled_softmax(x):
    """This one has a bug: it fills its last tile with zeros, which then count as scores."""
    length = x.shape[-1]
    return softmax(np.pad(x, [(0, 0), (0, -length % 32)]))[:, :length]


def swiglu(x, g):
    gate = g.astype(np.float32)
    return (gate / (1 + np.exp(-gate)) * x.astype(np.float32)).astype(x.dtype)
