"""The faults of exact operations."""

from halfcheck._core.causes import Stage, Variants, cause
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.causes.limits import flushes_results, saturates
from halfcheck._operations.arithmetic.causes.modes import MODES
from halfcheck._operations.compare.causes import misclassifies
from halfcheck._operations.exact.rules import STEPS, TO_WHOLE, ExactRules, Kind, Quotient, Stepping
from halfcheck._operations.floats.causes import CAUSES as OF_ANY_FLOAT


@cause(
    "steps-wrong-way",
    "Adding 1 to the bits moves away from zero, not up. Subtract for a negative value, and take "
    "both zeros to the smallest subnormal.",
)
def steps_wrong_way(op: Op, claim: ExactRules) -> Variants:
    for rule, what in (
        (Stepping.ZERO_BY_BITS, "a zero"),
        (Stepping.AS_IF_POSITIVE, "a negative value"),
        (Stepping.AS_IF_POSITIVE_BITS, "a negative value or a zero"),
    ):
        if op.kind in STEPS:
            phrase = f"steps the bits of {what} as if they were an unsigned integer"
            yield steps_wrong_way.step(phrase, Stage.ROUNDING, 1, stepping=rule)


@cause(
    "stays-at-infinity",
    "A step toward zero takes infinity to the largest finite value. Return only NaNs early.",
)
def stays_at_infinity(op: Op, claim: ExactRules) -> Variants:
    if op.kind in STEPS:
        yield stays_at_infinity.step("never leaves infinity", Stage.READ, 1, keeps_infinity=True)


@cause(
    "other-remainder",
    "fmod truncates the quotient, so its result has the sign of a. Call fmod, not % or remainder.",
)
def other_remainder(op: Op, claim: ExactRules) -> Variants:
    for rule, phrase in (
        (Quotient.FLOORED, "floors the quotient, as Python's % does"),
        (Quotient.NEAREST, "rounds the quotient to nearest, as IEEE 754's remainder does"),
    ):
        if op.kind == Kind.FMOD:
            yield other_remainder.step(phrase, Stage.ROUNDING, quotient=rule)


@cause("sign-bit-unread", "-0 and NaNs have a sign too. Read the bit; do not compare or convert.")
def sign_bit_unread(op: Op, claim: ExactRules) -> Variants:
    if op.kind in (Kind.SIGNBIT, Kind.COPYSIGN):
        step = sign_bit_unread.step
        yield step("takes every NaN for positive", Stage.READ, 1, drops_nan_sign=True)
        yield step("compares with zero to find a sign", Stage.READ, 1, compares_with_zero=True)


def shared_with_others(op: Op, claim: ExactRules) -> Variants:
    for each in OF_ANY_FLOAT if op.kind != Kind.ISNORMAL else ():
        yield from each.hypotheses(op, claim)
    if op.kind in TO_WHOLE or op.kind == Kind.LDEXP:
        for mode in (mode for mode in MODES.values() if mode.rounding != claim.rounding):
            like = (f", as {k} does" for k, way in TO_WHOLE.items() if way == mode.rounding)
            phrase = mode.phrase + "".join(like) if op.kind in TO_WHOLE else mode.phrase
            yield mode.cause.step(phrase, Stage.ROUNDING, rounding=mode.rounding)
    if op.kind in (Kind.LDEXP, Kind.FMOD):
        yield from flushes_results.hypotheses(op, claim)
    if op.kind == Kind.LDEXP:
        yield from saturates.hypotheses(op, claim)
    if op.kind == Kind.ISNORMAL:
        step = misclassifies.step
        yield step("is true for subnormals", Stage.READ, 1, subnormals_are_normal=True)
        yield step("is true for zeros", Stage.READ, 1, zero_is_normal=True)
        yield step("is true for infinity and NaN", Stage.READ, 1, top_is_finite=True)


CAUSES = [steps_wrong_way, stays_at_infinity, other_remainder, sign_bit_unread]
