"""NaNs that come out as something else."""

from halfcheck._core.causes import Stage, Step, Variants, cause
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.rules import RoundingRules, rounded_format
from halfcheck._operations.floats.rules import NanBecomes, NanCarry


@cause(
    "nan-becomes-infinity",
    "A NaN whose payload is dropped leaves the pattern of infinity. Test for NaN first, and set "
    "the quiet bit.",
    to_nans="turns NaNs into infinity",
)
def nan_becomes_infinity(op: Op, claim: RoundingRules) -> Variants:
    source, result = op.source, rounded_format(op)
    if not (isinstance(source, FloatFormat) and isinstance(result, FloatFormat)):
        return

    def step(phrase: str, rule: NanBecomes, **seen: int) -> Step:
        return nan_becomes_infinity.step(phrase, Stage.WRITE, 2, nan_becomes=rule, **seen)

    for seen in dict.fromkeys([result.fraction_bits, 0, 1, 20, F32.fraction_bits]):
        if seen < source.fraction_bits:
            which = f"a NaN whose top {seen} payload bits are zero" if seen else "every NaN"
            yield step(f"turns {which} into infinity", NanBecomes.INFINITY, nan_seen_bits=seen)
    if source.fraction_bits > result.fraction_bits:
        phrase = "turns a NaN whose low payload bits are zero into infinity"
        yield step(phrase, NanBecomes.LOW_BITS, nan_seen_bits=source.fraction_bits)
    yield step("rounds a small NaN payload away, leaving infinity", NanBecomes.ROUNDED)


@cause(
    "nan-becomes-number",
    "An error turns into an ordinary value. Test for NaN before any clamp or comparison.",
    to_nans="turns NaNs into numbers",
)
def nan_becomes_number(op: Op, claim: RoundingRules) -> Variants:
    if not (isinstance(op.source, FloatFormat) and isinstance(rounded_format(op), FloatFormat)):
        return
    for rule, phrase in (
        (NanBecomes.LARGEST, "turns NaN into the largest finite value"),
        (NanBecomes.HIGHEST, "turns NaN into the highest finite value"),
        (NanBecomes.LOWEST, "turns NaN into the lowest finite value"),
        (NanBecomes.FMAX_FMIN, "clamps NaN to an end of the range"),
        (NanBecomes.FMIN_FMAX, "clamps NaN to an end of the range"),
        (NanBecomes.ZERO, "turns NaN into zero"),
    ):
        yield nan_becomes_number.step(phrase, Stage.WRITE, 2, nan_becomes=rule)
    for carry, end in ((NanCarry.INTO_SIGN, "zero"), (NanCarry.UNDER_SIGN, "-0")):
        phrase = f"rounds a large NaN payload up like a number, and the carry leaves {end}"
        yield nan_becomes_number.step(phrase, Stage.WRITE, 2, nan_carry=carry)


CAUSES = [nan_becomes_infinity, nan_becomes_number]
