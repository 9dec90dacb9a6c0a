"""The oracle as a tool: converting whole arrays, and measuring exact results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op, operands, result
from halfcheck._operations.arithmetic.rules import Kind, RoundingRules
from halfcheck._oracle import compute
from halfcheck._oracle.arrays import call


def conversion(source: Format, target: Format) -> Op:
    from halfcheck._operations.arithmetic import FAMILY

    name, ports = f"{source.name}_to_{target.name}", (operands(source, 1), result(target))
    return Op(name, FAMILY, Kind.CONVERT, *ports, "conversions")


def convert(
    source: Format, target: Format, codes: NDArray[Any], rounding: Rounding = Rounding.NEAREST_EVEN
) -> Words:
    rules = RoundingRules(rounding)
    return compute(conversion(source, target), rules, codes.astype(np.uint64)[None])[0]


def magnitudes(op: Op, rules: RoundingRules, cases: Cases) -> Words:
    """Each result's magnitude before rounding, as a float64 pattern; 0 unless it is finite."""
    keys = np.empty(cases.shape[1], np.uint64)
    call("measure_all", op, rules, cases, keys)
    return keys
