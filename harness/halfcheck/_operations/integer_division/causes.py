"""The faults of fast division."""

from dataclasses import replace

from halfcheck._core.causes import Cause, Stage, Variants, cause
from halfcheck._core.encoding import Rounding
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.causes.modes import MODES
from halfcheck._operations.integer_division.rules import (
    Adding,
    ByOne,
    DivisionRules,
    MostNegative,
    Multiplier,
    word,
)


@cause(
    "divisor-one",
    "The multiplier for d = 1, or -1, does not fit the word. Treat those divisors apart.",
    or_claim="--d-range",
)
def divisor_one(op: Op, claim: DivisionRules) -> Variants:
    for rule, phrase in ((ByOne.ZERO, "0"), (ByOne.LESS, "n - 1"), (ByOne.HALF, "n / 2")):
        yield divisor_one.step(f"takes {phrase} for n / 1", Stage.READ, by_one=rule)


def _floors(op: Op, claim: DivisionRules) -> Variants:
    if word(op).signed:
        yield rounds_down.step("rounds the quotient down", Stage.ROUNDING, floors=True)


rounds_down: Cause = replace(MODES[Rounding.DOWN].cause, variants=_floors)


@cause(
    "most-negative-sign",
    "The most negative value has no positive twin, so abs() overflows. Take magnitudes in the "
    "unsigned type.",
)
def most_negative_sign(op: Op, claim: DivisionRules) -> Variants:
    if not word(op).signed:
        return
    for rule, what in (
        (MostNegative.DIVISOR, "negates the quotient when the divisor"),
        (MostNegative.NUMERATOR, "negates the quotient when the numerator"),
        (MostNegative.ZERO, "gives 0 when the divisor"),
    ):
        phrase = f"{what} is the most negative value"
        yield most_negative_sign.step(phrase, Stage.WRITE, 1, most_negative=rule)


def _add_steps(op: Op) -> dict[Adding, str]:
    if word(op).signed:
        return {}
    wide = f"divisors that need a {op.result.bits + 1}-bit multiplier"
    return {
        Adding.NEEDED: wide,
        Adding.SEARCHED: wide,
        Adding.CAUTIOUS: "divisors that take the add step",
        Adding.ALWAYS: "every divisor",
    }


@cause(
    "sum-overflows",
    "The high product plus n needs one bit more than the word. Add in a wider type, or use (t + "
    "((n - t) >> 1)) >> (s - 1).",
)
def sum_overflows(op: Op, claim: DivisionRules) -> Variants:
    for adding, which in _add_steps(op).items():
        phrase = f"adds n to the high product in {op.result.bits} bits, for {which}"
        yield sum_overflows.step(phrase, Stage.ROUNDING, sum_overflows=adding)


@cause(
    "shift-too-wide",
    "A shift by the word's width is undefined: x86 and Arm ignore it, a GPU gives 0. Shift a "
    "wider type, or in two steps.",
)
def shift_too_wide(op: Op, claim: DivisionRules) -> Variants:
    bits = op.result.bits
    phrase = f"shifts by {bits}, which this processor takes as 0, for d above 2^{bits - 1}"
    return (shift_too_wide.step(phrase, Stage.WRITE, shift_wraps=each) for each in _add_steps(op))


@cause(
    "multiplier-too-short",
    "A word-sized reciprocal is exact only for small n. Use the wider multiplier with its add "
    "step (see halfcheck magic).",
    or_claim="--n-range",
)
def multiplier_too_short(op: Op, claim: DivisionRules) -> Variants:
    if word(op).signed:
        return
    bits = op.result.bits
    multipliers = [
        (Multiplier.CEILING, f"ceil(2^{bits} / d)"),
        (Multiplier.FLOOR_PLUS_ONE, f"floor(2^{bits} / d) + 1"),
        (Multiplier.FLOOR, f"floor(2^{bits} / d)"),
        (Multiplier.BELOW, f"floor((2^{bits} - 1) / d)"),
        (Multiplier.SHIFTED_CEILING, f"ceil(2^({bits - 1} + ceil(log2 d)) / d)"),
    ]
    if bits <= 32:
        multipliers.append((Multiplier.WIDE_FLOOR, f"floor(2^({bits} + ceil(log2 d)) / d)"))
    for rule, multiplier in multipliers:
        phrase = f"multiplies by {multiplier} with no correction"
        yield multiplier_too_short.step(phrase, Stage.ROUNDING, multiplier=rule)
        # Only this multiplier is wrong at d = 1 and still fits the word.
        if rule == Multiplier.BELOW:
            yield multiplier_too_short.step(
                phrase, Stage.ROUNDING, multiplier=rule, multiplies_for_one=True
            )


CAUSES = [
    divisor_one,
    rounds_down,
    most_negative_sign,
    sum_overflows,
    shift_too_wide,
    multiplier_too_short,
]
