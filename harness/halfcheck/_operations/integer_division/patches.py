"""Faults that no named model has: a simple law, for a family of divisors and of numerators."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Mask, Results, some_of
from halfcheck._core.causes import Cause, Stage, Step
from halfcheck._core.ops import Op
from halfcheck._core.rules import MAX_PARTS
from halfcheck._operations.arithmetic.causes.laws import (
    CONSTANT_RESULT,
    OPERAND_CUT,
    WRONG_SCALE,
    WRONG_SIGN,
)
from halfcheck._operations.integer_division import causes
from halfcheck._operations.integer_division.rules import (
    DivisionRules,
    Divisors,
    Kind,
    Law,
    Numerators,
    Patch,
    word,
)
from halfcheck._oracle.arrays import matches

_SCREENED = 64
_RANKED = 2048

OFF_BY_ONE = Cause(
    "quotient-off-by-one",
    "Check the last correction: its comparison, and the signs for which it is made.",
)
ROUNDED_OTHERWISE = Cause(
    "quotient-rounded",
    "C's division drops the fraction. Take out the bias that is added to the numerator.",
)
WRONG_SIGNEDNESS = Cause(
    "wrong-signedness",
    "An operand's top bit is misread. Check the casts, and whether the shift is arithmetic.",
)
DIVIDES_IN_FLOAT = Cause(
    "divides-in-float",
    "A float32 holds 24 bits. Divide in integers, or correct the quotient by its remainder.",
    or_claim="--n-range",
)
CAUSES = [OFF_BY_ONE, ROUNDED_OTHERWISE, WRONG_SIGNEDNESS, DIVIDES_IN_FLOAT]
CAUSES += [CONSTANT_RESULT, WRONG_SIGN, WRONG_SCALE, OPERAND_CUT]

_LAWS = {
    Law.ZERO: (CONSTANT_RESULT, "takes 0 for the quotient"),
    Law.NUMERATOR: (WRONG_SCALE, "takes n for the quotient"),
    Law.NEGATED: (WRONG_SIGN, "negates the quotient"),
    Law.FLOORED: (causes.rounds_down, "rounds the quotient down"),
    Law.CEILED: (ROUNDED_OTHERWISE, "rounds the quotient up"),
    Law.EUCLIDEAN: (ROUNDED_OTHERWISE, "rounds a negative numerator down, as a shift does,"),
    Law.NEAREST: (ROUNDED_OTHERWISE, "rounds the quotient to nearest"),
    Law.ONE_LESS: (OFF_BY_ONE, "takes a quotient one too near to zero"),
    Law.ONE_MORE: (OFF_BY_ONE, "takes a quotient one too far from zero"),
    Law.MINUS_ONE: (OFF_BY_ONE, "takes a quotient one too low"),
    Law.PLUS_ONE: (OFF_BY_ONE, "takes a quotient one too high"),
    Law.HALVED: (WRONG_SCALE, "shifts the quotient one place too far"),
    Law.DOUBLED: (WRONG_SCALE, "shifts the quotient one place too little"),
    Law.OTHER_SIGNEDNESS: (WRONG_SIGNEDNESS, "divides with the other signedness"),
    Law.LOGICAL_SHIFT: (WRONG_SIGNEDNESS, "shifts zeros into a negative numerator"),
    Law.LOW_HALVES: (OPERAND_CUT, "divides the low halves of the operands"),
    Law.FLOAT32: (DIVIDES_IN_FLOAT, "divides in float32"),
    Law.SIGNED_PRODUCT: (
        causes.multiplier_too_short,
        "uses a half-word multiplier, whose signed product overflows,",
    ),
    Law.NEGATED_RESULT: (WRONG_SIGN, "gives the wrong sign"),
    Law.ZERO_RESULT: (CONSTANT_RESULT, "gives 0"),
    Law.MASKED_RESULT: (WRONG_SIGNEDNESS, "gives n & (d - 1)"),
}
_DIVISORS = {
    Divisors.ALL: "every divisor",
    Divisors.ONE: "d = 1",
    Divisors.POSITIVE_POWERS: "powers of two",
    Divisors.NO_POWERS: "divisors that are no power of two",
    Divisors.EVEN: "even divisors that are no power of two",
    Divisors.ODD: "odd divisors other than 1",
    Divisors.SHORT: "divisors above 1 that fit half the word",
}
_SIGNED_DIVISORS = {
    Divisors.MINUS_ONE: "d = -1",
    Divisors.EITHER_ONE: "d = 1 and d = -1",
    Divisors.MOST_NEGATIVE: "the most negative divisor",
    Divisors.NEGATIVE_POWERS: "negated powers of two",
    Divisors.POWERS: "powers of two of either sign",
    Divisors.POSITIVE: "positive divisors",
    Divisors.NEGATIVE: "negative divisors",
}
_UNSIGNED_DIVISORS = {
    Divisors.MOST_NEGATIVE: "the highest power of two",
    Divisors.TOP_HALF: "divisors with the top bit set",
    Divisors.ABOVE_HALF: "divisors above the highest power of two",
    Divisors.WIDE_MULTIPLIER: "divisors that need a multiplier wider than the word",
    Divisors.ADD_STEP: "divisors that take the add step",
}
_NUMERATORS = {  # Each has a phrase for an unsigned word, and one for a signed word.
    Numerators.ALL: ("", ""),
    Numerators.NEGATIVE: ("n has its top bit set", "n is negative"),
    Numerators.POSITIVE: ("n has its top bit clear", "n is not negative"),
    Numerators.MULTIPLES: ("n is a multiple of d",) * 2,
    Numerators.MOST_NEGATIVE: ("n is the highest power of two", "n is the most negative value"),
    Numerators.HIGHEST: ("n is the highest value",) * 2,
    Numerators.SHORT: ("n fits half the word",) * 2,
}
_ONES = (Divisors.ONE, Divisors.MINUS_ONE, Divisors.EITHER_ONE)


def _divisors(op: Op) -> dict[Divisors, str]:
    return _DIVISORS | (_SIGNED_DIVISORS if word(op).signed else _UNSIGNED_DIVISORS)


def step(op: Op, patch: Patch) -> Step:
    cause, phrase = _LAWS[patch.law]
    is_one_divisor = patch.divisors in (*_ONES, Divisors.MOST_NEGATIVE)
    if patch.divisors in _ONES:
        cause = causes.divisor_one
    where = _NUMERATORS[patch.numerators][word(op).signed]
    but = f" but {'|d|' if word(op).signed else 'd'} = 1" if patch.spares_ones else ""
    phrase += f" for {_divisors(op)[patch.divisors]}{but}"
    if where:
        phrase += f", where {where}"
    # The more cases a rule covers, the more wrong results it must explain to be believed.
    support = 1 if is_one_divisor and not where else 4 if is_one_divisor else 8
    return cause.step(phrase, Stage.PATCH, support, patches=(patch,))


def search(op: Op, rules: DivisionRules, cases: Cases, got: Results) -> list[Step]:
    """Find patches greedily, each time taking the one that fixes most and breaks nothing."""
    steps: list[Step] = []
    while len(steps) < MAX_PARTS and (patch := _best(op, rules, cases, got)):
        steps.append(step(op, patch))
        rules = steps[-1].apply(rules)
    return steps


def _best(op: Op, rules: DivisionRules, cases: Cases, got: Results) -> Patch | None:
    def follows(patch: Patch, chosen: slice | NDArray[np.intp]) -> Mask:
        patched = rules.changed(patches=(*rules.patches, patch))
        return matches(op, patched, cases[:, chosen], got[chosen])

    right = matches(op, rules, cases, got)
    few, some = some_of(~right, _SCREENED), np.r_[some_of(~right, _RANKED), some_of(right, _RANKED)]
    laws = [
        law
        for law in _LAWS
        if law != Law.MASKED_RESULT or op.kind == Kind.REMAINDER
        if follows(Patch(law, Divisors.ALL, Numerators.ALL), few).sum() * MAX_PARTS
        >= max(len(few), 1)
    ]
    fixed = {}
    for patch in map(Patch._make, product(laws, _divisors(op), Numerators, (False, True))):
        fits = follows(patch, some)
        if fits[right[some]].all():
            fixed[patch] = np.count_nonzero(fits[~right[some]])
    ranked = sorted(filter(fixed.get, fixed), key=lambda patch: -fixed[patch])
    return next((patch for patch in ranked if follows(patch, slice(None))[right].all()), None)
