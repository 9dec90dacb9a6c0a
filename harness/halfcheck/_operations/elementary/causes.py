"""The kinds of wrong result that a function can give."""

from dataclasses import replace

from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.causes import Cause, Stage, Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Flush, Overflow
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.causes.laws import WRONG_SIGN
from halfcheck._operations.elementary.measure import Errors, in_units, just_above
from halfcheck._operations.elementary.read_off import read_off, where
from halfcheck._operations.elementary.rules import FunctionRules
from halfcheck._operations.floats.causes import zero_sign_lost
from halfcheck._oracle.arrays import matches
from halfcheck._oracle.rulebook import rulebook

INACCURATE = Cause(
    "inaccurate",
    "The error is larger than is claimed. Work in float32 and round once, and avoid differences "
    "that cancel, such as 1 + erf(x) or exp(x) - 1.",
)
SPURIOUS_NAN = Cause(
    "spurious-nan",
    "One NaN spreads through a whole network. Look for a step that overflows, and then for "
    "inf / inf, inf - inf or 0 * inf; clamp the input first.",
)
SPURIOUS_INFINITY = Cause(
    "spurious-infinity",
    "The right result is finite, so a step before it overflows or divides by zero. Rearrange it, "
    "or work in a wider format.",
)
WRONG_SPECIAL_VALUE = Cause(
    "wrong-special-value",
    "NaN or infinity is expected, and a number hides that. Test for NaN, poles, overflow and the "
    "ends of the domain before any clamp or table.",
)
CAUSES = [INACCURATE, SPURIOUS_NAN, SPURIOUS_INFINITY, WRONG_SPECIAL_VALUE]

_KINDS = {
    "loses_zero_sign": (zero_sign_lost, "gives the other zero"),
    "misses_specials": (WRONG_SPECIAL_VALUE, "misses the NaN or infinity that is expected"),
    "gives_nan": (SPURIOUS_NAN, "gives NaN"),
    "gives_infinity": (SPURIOUS_INFINITY, "gives infinity"),
    "flips_sign": (WRONG_SIGN, "has the wrong sign"),
    "is_inaccurate": (INACCURATE, "is inaccurate"),
}
_TAIL = 16  # Above this many units, a small absolute bound is suggested instead.
_SMALL = 0.01


def faults(op: Op, claim: FunctionRules, cases: Cases, got: Results) -> list[Step]:
    errors = Errors(op, claim, cases, got)

    def describe(field: str, mask: Mask) -> Step:
        cause, phrase = _KINDS[field]
        phrase += f" for {where(op, cases[0, mask])}"
        if cause == INACCURATE and (at := errors.worst(mask)) is not None:
            units, absolute = _bounds(errors, mask)
            options = f"--ulp {units:g}"
            if absolute < 1:
                options += f" or --abs-error {absolute:g}"
            phrase = (
                f"is off by up to {in_units(errors.units[at])}, at x = {errors.x[at]:.6g}, which "
                f"{options} would allow"
            )
        return cause.step(phrase, Stage.WRITE, 1, **{field: True})

    return read_off(op, claim, cases, got, _KINDS, describe)


def _bounds(errors: Errors, wrong: Mask) -> tuple[float, float]:
    some = wrong & errors.measured
    return just_above(errors.units[some].max()), just_above(errors.absolute[some].max())


def nearest_claim(op: Op, claim: Claim, model: FunctionRules, cases: Cases, got: Results) -> Claim:
    """Return a claim with the model's flushing and saturation, and a bound for its errors."""
    claim = replace(claim, nan=None)
    if model.flush_inputs or model.flush_results != Flush.NEVER:
        claim = replace(claim, subnormals="flush")
    if model.overflow == Overflow.SATURATE:
        claim = replace(claim, overflow="saturate")
    rules = rulebook(op, claim).behaviours()[0]
    errors, wrong = Errors(op, rules, cases, got), ~matches(op, rules, cases, got)
    if not (wrong & errors.measured).any():
        return claim
    units, absolute = _bounds(errors, wrong)
    is_tail = units > _TAIL and absolute < _SMALL
    return replace(claim, abs_error=absolute) if is_tail else replace(claim, ulp=max(units, 0.501))
