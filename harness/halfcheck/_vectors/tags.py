"""What each case is there to catch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._formats import FloatFormat, IntFormat
from halfcheck._ops import ARITHMETIC, Op
from halfcheck._oracle import Cases, Words, compute, magnitudes
from halfcheck._oracle.arrays import Mask, is_nan
from halfcheck._rules import Rules

# A case has the first tag that fits it. Small sets take from the tags in this order.
TAGS = (
    "nan-low-payload",
    "signalling-nan",
    "quiet-nan",
    "invalid",
    "infinity",
    "zero",
    "overflow-edge",
    "overflow",
    "underflow-edge",
    "underflow",
    "sticky",
    "subnormal-tie",
    "subnormal-near-tie",
    "subnormal-result",
    "subnormal-input",
    "cancellation",
    "carry",
    "tie",
    "near-tie",
    "inexact",
    "equal",
    "neighbours",
    "most-negative",
    "divisor-one",
    "huge-divisor",
    "power-of-two",
    "largest-remainder",
    "multiple",
    "plain",
)

Numbers = NDArray[np.int64]
# A tag and where it fits, or (under no name) a feature that tells variants of a tag apart.
Marks = Iterator[tuple[str, Mask | Numbers]]


class Tagged(NamedTuple):
    tags: NDArray[np.uint8]  # indices into TAGS
    variants: Words  # equal for cases that test the same thing in the same way


def tag(op: Op, cases: Cases) -> Tagged:
    tags = np.full(cases.shape[1], TAGS.index("plain"), np.uint8)
    variants = np.zeros(cases.shape[1], np.uint64)
    for name, values in _division(op, cases) if op.is_division else _floating(op, cases):
        if name:
            np.minimum(tags, TAGS.index(name), out=tags, where=values.astype(np.bool_))
        else:
            variants = variants * np.uint64(131) + values.astype(np.uint64)
    return Tagged(tags, variants)


def _floating(op: Op, cases: Cases) -> Marks:
    fmt = op.source
    for row in cases:
        yield "", row >= fmt.sign_bit
        yield from _operand(fmt, row) if isinstance(fmt, FloatFormat) else [("zero", row == 0)]
    if op.kind == "convert" or op.kind in ARITHMETIC:
        yield from _rounding(op, cases)
    elif op.arity == 2:
        yield "equal", cases[0] % fmt.sign_bit == cases[1] % fmt.sign_bit
        yield "neighbours", cases[0] - cases[1] + 1 <= 2


def _operand(fmt: FloatFormat, codes: Words) -> Marks:
    size, nan = codes & (fmt.sign_bit - 1), is_nan(fmt, codes)
    subnormal = (size > 0) & (size < fmt.min_normal)
    yield from (("quiet-nan", nan), ("zero", size == 0), ("subnormal-input", subnormal))
    yield "", (size == 0) + 2 * subnormal + 3 * (size > fmt.max_finite) + nan
    if fmt.infinity:
        yield "infinity", size == fmt.infinity
        yield "signalling-nan", nan & (size & fmt.quiet_bit == 0)
        yield "nan-low-payload", nan & (size - fmt.infinity < 1 << fmt.fraction_bits // 2)


@np.errstate(all="ignore")
def _position(size: NDArray[np.float64], unit: Numbers) -> tuple[NDArray[np.float64], Mask]:
    """How far each lies from the tie between two units, and whether the lower unit is odd."""
    part, whole = np.modf(np.ldexp(size, -unit))
    return part - 0.5, whole.astype(np.uint64) & 1 == 1


def _rounding(op: Op, cases: Cases) -> Marks:
    fmt = op.result
    size = magnitudes(op, Rules(), cases).view(np.float64)
    binade = np.frexp(size)[1].astype(np.int64) - 1
    if isinstance(fmt, FloatFormat):
        unit = np.maximum(binade, fmt.min_exponent) - fmt.fraction_bits
    else:
        unit = np.zeros_like(binade)
    offset, odd = _position(size, unit)
    tie, inexact = offset == 0, offset != -0.5
    # As near as the operands' precision lets a result come.
    spare = getattr(op.source, "fraction_bits", 64) - getattr(fmt, "fraction_bits", 0)
    near = np.abs(offset) <= (2.0**-10 if op.arity == 3 else 0.25 if 0 < spare < 5 else 2.0**-4)
    yield from (("tie", tie), ("near-tie", near), ("inexact", inexact))
    yield from (("", offset > 0), ("", odd), ("", -np.frexp(offset)[1] * inexact))

    results, specified = compute(op, Rules(), cases)
    if isinstance(fmt, IntFormat):
        yield "overflow", ~specified
        yield "overflow-edge", binade == fmt.bits - 1 - fmt.signed
        return
    if op.kind in ARITHMETIC:
        yield "invalid", (size == 0) & (is_nan(fmt, results) | ~specified)
        yield "infinity", (size == 0) & (results % fmt.sign_bit == fmt.max_finite + 1)
        yield "cancellation", size == 0
    least = 2.0 ** (fmt.min_exponent - fmt.fraction_bits)
    top_unit = 2.0 ** (fmt.max_exponent - fmt.fraction_bits)
    largest = (fmt.min_normal + fmt.max_finite % fmt.min_normal) * top_unit
    tiny = (size > 0) & (binade < fmt.min_exponent)
    yield "overflow-edge", (size > largest - top_unit) & (size <= largest + top_unit)
    yield "overflow", size > largest
    yield "underflow-edge", tiny & (size >= least / 2) & (size < least)
    yield "underflow", tiny & (size < least)
    yield from (("subnormal-tie", tiny & tie), ("subnormal-near-tie", tiny & near))
    yield "subnormal-result", tiny
    yield "carry", ~tiny & (np.frexp(size)[0] >= 1 - 2.0 ** (-fmt.fraction_bits - 2))
    # The bit that parts it from the tie lies this far below its leading one.
    depth = binade - unit - np.frexp(offset)[1]
    yield "sticky", inexact & ~tie & (depth >= fmt.fraction_bits + (17 if op.arity == 3 else 8))
    yield "", np.clip(binade - fmt.max_exponent + 1, 0, 4)
    yield "", np.clip(fmt.min_exponent - binade, 0, fmt.fraction_bits + 3) * tiny


def _division(op: Op, cases: Cases) -> Marks:
    fmt = op.source
    assert isinstance(fmt, IntFormat)
    high = cases >= fmt.sign_bit
    d, n = np.where(high & fmt.signed, (0 - cases) & fmt.mask, cases)
    rest = n % np.maximum(d, 1)
    yield "invalid", d == 0
    yield "most-negative", (cases == fmt.sign_bit).any(axis=0) & fmt.signed
    yield "divisor-one", d == 1
    yield "huge-divisor", d > fmt.highest // 2 + 1
    yield "power-of-two", d & (d - 1) == 0
    yield from (("largest-remainder", rest == d - 1), ("multiple", rest == 0))
    yield from (("", high[0]), ("", high[1]), ("", n > fmt.highest // 2), ("", n < d), ("", n == d))
    yield from (("", np.minimum(d, 32)), ("", np.frexp(d.astype(np.float64))[1]))
