"""The faults of stochastic rounding: in single results, and in how often each comes."""

from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.causes import Cause, Stage, Step
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.causes.nans import nan_becomes_infinity, nan_becomes_number
from halfcheck._operations.elementary.causes import SPURIOUS_NAN
from halfcheck._operations.elementary.read_off import read_off, where
from halfcheck._operations.floats.causes import zero_sign_lost
from halfcheck._operations.stochastic.reference import neighbours
from halfcheck._operations.stochastic.rules import StochasticRules

BIASED = Cause(
    "biased",
    "The errors no longer cancel on average, which is the point of rounding at random. Line the "
    "noise up with the dropped bits, in subnormals too, and let it carry into the exponent.",
)
NOT_A_NEIGHBOUR = Cause(
    "not-a-neighbour",
    "The result must be one of the two values around the input, or the input if it is exact. Keep "
    "the noise below one unit, and add it to the exponent and the fraction together.",
)
NOT_RANDOM = Cause(
    "not-random",
    "Each input always gives the same result, so small updates are lost. Check that each element "
    "gets noise of its own, and that the noise reaches the dropped bits.",
)
CORRELATED_NOISE = Cause(
    "correlated-noise",
    "The errors of different elements, or of successive calls, add up where they should cancel. "
    "Draw anew for each element, and go on from the generator's state in the next call.",
    or_claim="--allow correlated-noise",
)
CAUSES = [BIASED, NOT_A_NEIGHBOUR, NOT_RANDOM, CORRELATED_NOISE]

_KINDS = {
    "nan_gives_infinity": (nan_becomes_infinity, "turns NaNs into infinity"),
    "nan_gives_number": (nan_becomes_number, "turns NaNs into numbers"),
    "gives_nan": (SPURIOUS_NAN, "gives NaN for {}"),
    "loses_zero_sign": (zero_sign_lost, "gives the other zero for {}"),
    "drops_carry": (NOT_A_NEIGHBOUR, "drops the carry into the exponent"),
    "strays": (NOT_A_NEIGHBOUR, "gives neither neighbour for {}"),
}
_EXAMINED = 2000


def faults(op: Op, claim: StochasticRules, cases: Cases, got: Results) -> list[Step]:
    def describe(field: str, mask: Mask) -> Step:
        (cause, phrase), inputs = _KINDS[field], cases[0, mask]
        phrase = phrase.format(where(op, inputs))
        if field == "strays":
            some = inputs[:: len(inputs) // _EXAMINED + 1].tolist()
            moves = any(not neighbours(op, code, claim).inner.flags for code in some)
            if moves:
                phrase += ", and even moves exact values"
        return cause.step(phrase, Stage.WRITE, 1, **{field: True})

    return read_off(op, claim, cases, got, _KINDS, describe)
