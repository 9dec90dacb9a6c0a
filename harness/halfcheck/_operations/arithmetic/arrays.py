"""The oracle as a tool: converting whole arrays, and measuring exact results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.oracle import ORACLE
from halfcheck._operations.arithmetic.rules import RoundingRules, conversion
from halfcheck._oracle.arrays import call, compute


class _Tool:
    """A stand-in for a spec class, with only what is needed to compute an operation."""

    oracle = ORACLE


def convert(
    source: Format, target: Format, codes: NDArray[Any], rounding: Rounding = Rounding.NEAREST_EVEN
) -> Words:
    rules = RoundingRules(rounding)
    return compute(conversion(_Tool, source, target), rules, codes.astype(np.uint64)[None])[0]


def magnitudes(op: Op, rules: RoundingRules, cases: Cases) -> Words:
    """Return each result's magnitude before rounding, as float64 bits, or 0 if not finite."""
    keys = np.empty(cases.shape[1], np.uint64)
    call("measure_all", op, rules, cases, keys)
    return keys
