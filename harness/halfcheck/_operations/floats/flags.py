"""The properties of a case that affect its exception flags, according to the reference."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, is_nan
from halfcheck._core.encoding import Encoding, Flush, Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Flag, Number, encode, round_to_units
from halfcheck._core.ops import Op
from halfcheck._oracle.marks import Mark
from halfcheck._oracle.rulebook import Rulebook

Marks = NDArray[np.uint32]


def of_operands(op: Op, cases: Cases) -> Marks:
    marks = np.zeros(cases.shape[1], np.uint32)
    for row, fmt in zip(cases, (operand.format for operand in op.sorted_inputs), strict=True):
        if isinstance(fmt, FloatFormat):
            nan = is_nan(fmt, row)
            signals = nan & (fmt.specials == "ieee") & (row & fmt.quiet_bit == 0)
            marks[signals] |= np.uint32(Mark.SIGNALLING_NAN)
            marks[nan & ~signals] |= np.uint32(Mark.QUIET_NAN)
            marks[~nan & (row % fmt.sign_bit > fmt.max_finite)] |= np.uint32(Mark.INFINITY)
    return marks


def by_reference(spec: Rulebook[Any], rules: Encoding, cases: Cases) -> Marks:
    calls = map(spec.op.in_call_order, cases.T.tolist())
    found = [_of_case(spec, rules, operands) for operands in calls]
    return np.array(found, np.uint32) | of_operands(spec.op, cases)


def _of_case(spec: Rulebook[Any], rules: Encoding, operands: Sequence[int]) -> int:
    op, flags, x = spec.op, spec.answer(operands, rules).flags, spec.before_rounding(operands)
    if not (x and x.kind == "finite" and x.top) or flags & Flag.INVALID:
        return flags
    if isinstance(op.result, FloatFormat):
        return flags | _of_rounding(op.result, x, rules)
    return flags | Mark.FRACTION * round_to_units(x, 0, rules.rounding)[1]


def _of_rounding(fmt: FloatFormat, x: Number, rules: Encoding) -> int:
    answer = encode(fmt, x, rules)
    cut, halved = (
        encode(fmt, x, rules.changed(rounding=each, flush_results=Flush.NEVER))
        for each in (Rounding.TOWARD_ZERO, Rounding.NEAREST_AWAY)
    )
    if answer.flags & Flag.OVERFLOW:
        return Mark.CARRIES * (not cut.flags & Flag.OVERFLOW)
    is_sticky = cut.flags and cut.bits == halved.bits and not halved.flags & Flag.OVERFLOW
    marks, size = Mark.STICKY * bool(is_sticky), answer.bits % fmt.sign_bit
    if cut.bits % fmt.sign_bit >= fmt.min_normal or not fmt.subnormals:
        return marks
    if rules.flush_results != Flush.NEVER and not size:
        return Mark.FLUSHED
    if not answer.flags:
        return Mark.TINY_EXACT
    marks |= Mark.TINY_BEFORE * (not answer.flags & Flag.UNDERFLOW)
    return marks | Mark.BECOMES_NORMAL * (size == fmt.min_normal)
