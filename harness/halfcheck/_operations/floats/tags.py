"""What a case in a vector file is there to catch, as far as its operands tell."""

from collections.abc import Iterator
from typing import Any

from halfcheck._core.arrays import Cases, Words, is_nan
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op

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
)

Marks = Iterator[tuple[str, Any]]


def operand_marks(op: Op, cases: Cases) -> Marks:
    fmt = op.source
    for row in cases:
        yield "", row >= fmt.sign_bit
        yield from _operand(fmt, row) if isinstance(fmt, FloatFormat) else [("zero", row == 0)]


def _operand(fmt: FloatFormat, codes: Words) -> Marks:
    size, nan = codes & (fmt.sign_bit - 1), is_nan(fmt, codes)
    subnormal = (size > 0) & (size < fmt.min_normal)
    yield from (("quiet-nan", nan), ("zero", size == 0), ("subnormal-input", subnormal))
    yield "", (size == 0) + 2 * subnormal + 3 * (size > fmt.max_finite) + nan
    if fmt.infinity:
        yield "infinity", size == fmt.infinity
        yield "signalling-nan", nan & (size & fmt.quiet_bit == 0)
        yield "nan-low-payload", nan & (size - fmt.infinity < 1 << fmt.fraction_bits // 2)
