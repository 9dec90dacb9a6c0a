"""The special cases of arithmetic."""

from halfcheck._core.causes import Stage, Variants, cause
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.rules import (
    ARITHMETIC,
    Cancelling,
    Invalid,
    Kind,
    RoundingRules,
)


@cause(
    "invalid-is-no-nan",
    "inf - inf, 0 * inf, 0 / 0, inf / inf and the root of a negative number must give NaN. Test "
    "for them before the shortcuts for zero and infinity.",
)
def invalid_is_no_nan(op: Op, claim: RoundingRules) -> Variants:
    for rule in list(Invalid)[1:] if op.kind in ARITHMETIC else ():
        phrase = f"gives {rule.replace('-', ' ')} for an invalid operation"
        yield invalid_is_no_nan.step(phrase, Stage.READ, 2, invalid=rule)


@cause("cancels-to-wrong-zero", "x - x must be +0, unless rounding is down. Treat it apart.")
def cancels_wrongly(op: Op, claim: RoundingRules) -> Variants:
    if op.kind not in (Kind.ADD, Kind.SUB, Kind.MULADD):
        return
    for rule, zero in (
        (Cancelling.FIRST, "a zero with the first term's sign"),
        (Cancelling.SECOND, "a zero with the second term's sign"),
        (Cancelling.NEGATIVE, "-0"),
    ):
        for spares_zeros in (False, True):
            terms = "nonzero terms" if spares_zeros else "terms"
            phrase = f"gives {zero} when {terms} cancel"
            yield cancels_wrongly.step(
                phrase, Stage.READ, cancelling=rule, cancels_zeros_rightly=spares_zeros
            )


CAUSES = [invalid_is_no_nan, cancels_wrongly]
