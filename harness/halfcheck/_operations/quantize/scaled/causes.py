"""The faults of a scaled cast to an integer."""

from collections.abc import Iterator

from halfcheck._core.causes import Cause, Stage, Step
from halfcheck._core.encoding import Overflow
from halfcheck._operations.arithmetic.causes.limits import overflow_wraps
from halfcheck._operations.arithmetic.causes.modes import MODES
from halfcheck._operations.quantize.scaled.rules import CastRules

zero_point_before_rounding = Cause(
    "zero-point-before-rounding",
    "The sum is rounded, so ties follow the zero point's parity, and a fraction of it moves every "
    "code. Round the quotient and the zero point, and then add them.",
)
clamps_too_late = Cause(
    "clamps-too-late",
    "A huge or infinite quotient has no integer, so it can become the lowest code. Clamp it while "
    "it is still a float.",
)
CAUSES = [zero_point_before_rounding, clamps_too_late]


def steps_to_integers(claim: CastRules) -> Iterator[Step]:
    for mode in MODES.values():
        if mode.rounding != claim.rounding:
            yield mode.cause.step(mode.phrase, Stage.ROUNDING, rounding=mode.rounding)
    if claim.zero_point:
        phrase = "adds its zero point before it rounds"
        yield zero_point_before_rounding.step(phrase, Stage.FIRST_ROUNDING, adds_zero_first=True)
    phrase = "lets a code beyond its range wrap around"
    yield overflow_wraps.step(phrase, Stage.RANGE, overflow=Overflow.WRAPS)
    for bits in (32, 64):
        phrase = f"converts to an integer of {bits} bits before it clamps"
        yield clamps_too_late.step(phrase, Stage.RANGE, via_integer_bits=bits)
