"""A converter in NumPy's integer operations to audit, and the NumPy loops to compare with."""

import sys

import numpy as np


def to_bfloat16(x):
    bits = x.view(np.uint32)
    rounded = (bits + (0x7FFF + (bits >> 16 & 1))) >> 16
    return np.where(np.isnan(x), bits >> 16 | 0x40, rounded).astype(np.uint16)


def own():
    """Only the calls, on as many values as a sweep has. Its speed does not depend on them."""
    np.empty(2**24, np.uint8)  # once this is freed, glibc keeps the temporaries' memory
    x = np.arange(2**17, dtype=np.uint32).view(np.float32)
    for _ in range(2**15):
        to_bfloat16(x)


def cast_and_compare():
    """One chunk in 16, across the whole range."""
    for first in range(0, 2**32, 2**24):
        x = np.arange(first, first + 2**20, dtype=np.uint32).view(np.float32)
        got = x.astype(np.float16).view(np.uint16)
        np.count_nonzero(got != got[::-1])


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        {"own": own, "cast-and-compare": cast_and_compare, "nothing": int}[sys.argv[1]]()
