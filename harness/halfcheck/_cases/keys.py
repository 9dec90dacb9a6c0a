"""One word for a case: the same on every machine, and in no order that the cases have."""

import numpy as np

from halfcheck._cases.random import random_at
from halfcheck._core.arrays import Cases, Words


def keys_of(cases: Cases) -> Words:
    """Distinct for single operands; otherwise two cases collide with a chance of 2^-64."""
    keys: Words = np.zeros(cases.shape[1], np.uint64)
    for row in cases:
        keys = random_at(0, keys ^ row)
    return keys
