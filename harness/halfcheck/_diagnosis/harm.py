"""How bad a wrong result is, and which of several to show."""

from math import log2

import numpy as np

from halfcheck._core.arrays import Cases, Results
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._core.tally import NOT_FINITE
from halfcheck._diagnosis.evidence import Counterexample
from halfcheck._oracle import Job, weigh

NO_RESULT = 2 * NOT_FINITE  # the error of a call that fails
_NOT_FINITE_BINADES = 200


def remoteness(op: Op, operands: tuple[int, ...]) -> float:
    """How many binades the oddest operand lies from 1. Users meet the lowest soonest."""
    ports = zip(op.sorted_inputs, operands, strict=False)
    return max((_binades(port.format, code) for port, code in ports), default=0)


def _binades(fmt: Format, code: int) -> float:
    if isinstance(fmt, IntFormat):
        return log2(abs(fmt.value(code)) or 1)
    x = decode(fmt, code)
    if x.kind != "finite":
        return _NOT_FINITE_BINADES + (x.kind != "infinite")
    return abs(log2(x.top) - log2(x.bottom)) if x.top else 0


def worst_index(job: Job, cases: Cases, got: Results) -> int:
    return int(np.argmax(weigh(job, cases, got)[1]))


def worst_of(job: Job, cases: Cases, got: Results) -> Counterexample:
    at = worst_index(job, cases, got)
    return Counterexample(tuple(cases[:, at].tolist()), int(got[at]))


def weighed(job: Job, seen: Counterexample) -> tuple[int, int]:
    """The slot and the error of a case that has a result."""
    slots, errors = weigh(
        job, np.array(seen.case, np.uint64)[:, None], np.array([seen.got], np.uint64)
    )
    return int(slots[0]), int(errors[0])
