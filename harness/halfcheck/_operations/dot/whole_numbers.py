"""Dense sums of small whole numbers. They are exact in every order, so one lost term shows."""

import numpy as np

from halfcheck._core.claim_values import RealRanges
from halfcheck._core.random import random_words
from halfcheck._operations.dot.bound import LARGEST_SMALL, Promise
from halfcheck._operations.dot.reference import code_of, value_of
from halfcheck._operations.dot.shape import Rows, Shape

COUNT = 256
_STREAM = 80


def rows(shape: Shape, promise: Promise, ranges: RealRanges, seed: int, count: int) -> Rows:
    """The first is all ones. Then the operands grow, and every other row has both signs."""
    length, fmt = shape.length, shape.operand
    usable = [
        x
        for size in range(1, LARGEST_SMALL + 1)
        for x in (size, -size)
        if value_of(fmt, code_of(fmt, x)) == x
        and any(low <= x <= high for low, high in ranges or [(x, x)])
    ]
    codes = {x: code_of(fmt, x) for x in usable}
    found = shape.zeros(count)
    for index, row in enumerate(found):
        has_signs, largest = index % 2, 1 + index // 2 % LARGEST_SMALL
        draws = random_words(seed, _STREAM + index, 2 * length)
        for size in range(largest, 0, -1):  # With ones alone, a sum that is not exact must do.
            choices = [x for x in usable if abs(x) <= size and (has_signs or x > 0)]
            picks = draws % len(choices)
            products = np.prod(np.array(choices)[picks].reshape(2, length), axis=0)
            if max(products[products > 0].sum(), -products[products < 0].sum()) < 2**promise.bits:
                break
        row[:-1] = np.array([codes[x] for x in choices])[picks]
        row[-1] = shape.result.one if index % 16 >= 8 else 0
    return found
