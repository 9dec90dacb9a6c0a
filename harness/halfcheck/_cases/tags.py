"""What each case is there to catch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.ops import Op


class Tagged(NamedTuple):
    tags: NDArray[np.uint8]  # indices into the family's; one past them where none fits
    variants: Words  # equal for cases that test the same thing in the same way


def tag(op: Op, cases: Cases) -> Tagged:
    tags = np.full(cases.shape[1], len(op.family.tags), np.uint8)
    variants = np.zeros(cases.shape[1], np.uint64)
    for name, values in op.family.marks(op, cases):
        if name:
            np.minimum(tags, op.family.tags.index(name), out=tags, where=values.astype(np.bool_))
        else:
            variants = variants * np.uint64(131) + values.astype(np.uint64)
    return Tagged(tags, variants)
