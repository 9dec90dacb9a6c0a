"""What a scaled case in a vector file is there to catch: the same as its plain conversion."""

import numpy as np

from halfcheck._core.arrays import Cases
from halfcheck._core.ops import Op
from halfcheck._families.floats.tags import Marks
from halfcheck._families.scaling.rules import ScalingRules
from halfcheck._oracle import compute
from halfcheck._oracle.arrays import call


def scaled_marks(op: Op, rules: ScalingRules, cases: Cases, conversion: Op) -> Marks:
    values, codes = np.zeros((2, cases.shape[1]), np.uint64)
    is_plain = np.zeros(cases.shape[1], np.bool_)
    call("convert_all", op, rules, cases, compute(op, rules, cases)[0], values, codes, is_plain)
    yield from conversion.family.marks(conversion, values[None])
    yield "", is_plain
