"""An MXFP4 quantizer in NumPy, with two faults that real ones have."""

import numpy as np

VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6], np.float32)


def quantize(x):
    amax = np.abs(x).max(axis=1, keepdims=True)
    exponent = np.clip(np.floor(np.log2(amax)) - 2, -127, 127)  # log2 is rounded
    scaled = np.abs(x / np.exp2(exponent))
    codes = np.abs(scaled[..., None] - VALUES).argmin(axis=2)  # a tie takes the first
    return (exponent + 127).astype(np.uint8), (codes + 8 * np.signbit(x)).astype(np.uint8)
