"""The faults that any float operation can have: in reading its operands, and in its zeros."""

from halfcheck._core.causes import Stage, Variants, cause
from halfcheck._core.formats import BOOL, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.floats.rules import FloatRules, Reading, ZeroSign


def _shows_values(op: Op) -> bool:
    """Return whether results reveal the operands' values. A comparison reveals only order."""
    return isinstance(op.source, FloatFormat) and not (op.arity == 2 and op.result == BOOL)


@cause(
    "flushes-subnormal-inputs",
    "Small operands are read as zero. Normalise subnormals with integer code.",
    or_claim="--subnormals flush",
)
def flushes_inputs(op: Op, claim: FloatRules) -> Variants:
    if isinstance(op.source, FloatFormat):
        yield flushes_inputs.step(
            "reads subnormal operands as zero", Stage.READ, 2, flush_inputs=True
        )


@cause(
    "specials-misread",
    "Infinity and NaN turn into ordinary numbers, hiding an earlier overflow. Give the top "
    "exponent its own branch.",
)
def specials_misread(op: Op, claim: FloatRules) -> Variants:
    if _shows_values(op):
        phrase = "reads infinity and NaN as large numbers"
        yield specials_misread.step(phrase, Stage.READ, 2, top_is_finite=True)


@cause(
    "subnormal-misread",
    "Subnormals have no hidden bit and share the smallest normal's exponent. Give exponent field "
    "0 its own branch.",
)
def subnormal_misread(op: Op, claim: FloatRules) -> Variants:
    if not _shows_values(op):
        return
    for reading, phrase in (
        (Reading.SUBNORMAL, "as if they were normal"),
        (Reading.SUBNORMAL_AND_ZERO, "and zero as if they were normal"),
        (Reading.HIDDEN_BIT, "with a hidden bit"),
        (Reading.UNSCALED, "as float32's subnormals"),
        (Reading.HALVED, "at half their value"),
        (Reading.DOUBLED, "at twice their value"),
    ):
        if op.source.bits <= 16 or reading != Reading.UNSCALED:
            yield subnormal_misread.step(f"reads subnormals {phrase}", Stage.READ, reading=reading)


@cause(
    "zero-sign-lost",
    "-0 becomes +0, which flips 1/x, copysign and branch cuts. Carry the sign bit through the "
    "zero case.",
)
def zero_sign_lost(op: Op, claim: FloatRules) -> Variants:
    if not isinstance(op.result, FloatFormat) or op.result.specials == "fnuz":
        return
    for rule, stage, phrase in (
        (ZeroSign.INPUTS, Stage.READ, "reads -0 as +0"),
        (ZeroSign.RESULTS, Stage.WRITE, "gives +0 for every zero"),
        (ZeroSign.UNDERFLOWS, Stage.WRITE, "gives +0 for a negative underflow"),
        (ZeroSign.VANISHED, Stage.WRITE, "gives +0 for -0 and for far negative underflow"),
    ):
        yield zero_sign_lost.step(phrase, stage, 1, zero_sign=rule)


@cause(
    "negative-zero-is-nan",
    "This format has no -0: that code is its NaN. Drop the sign when the magnitude rounds to zero.",
)
def negative_zero_is_nan(op: Op, claim: FloatRules) -> Variants:
    if not isinstance(op.result, FloatFormat) or op.result.specials != "fnuz":
        return
    for rule, what in ((ZeroSign.NAN_UNDERFLOWS, "a negative underflow"), (ZeroSign.NAN, "any -0")):
        phrase = f"writes the NaN code for {what}"
        yield negative_zero_is_nan.step(phrase, Stage.WRITE, 1, zero_sign=rule)


CAUSES = [flushes_inputs, specials_misread, subnormal_misread, zero_sign_lost, negative_zero_is_nan]
