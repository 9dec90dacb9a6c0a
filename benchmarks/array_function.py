"""A converter in NumPy's integer operations, to audit as a Python array function."""

import numpy as np


def to_bfloat16(x):
    bits = x.view(np.uint32)
    rounded = (bits + (0x7FFF + (bits >> 16 & 1))) >> 16
    return np.where(np.isnan(x), bits >> 16 | 0x40, rounded).astype(np.uint16)
