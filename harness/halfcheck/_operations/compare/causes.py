"""The faults of comparisons, and of min and max."""

from itertools import product

from halfcheck._core.causes import Stage, Step, Variants, cause
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.compare.rules import (
    CHOICES,
    CLASSIFIERS,
    COMPARISONS,
    DEFINITIONS,
    Comparing,
    Kind,
    NanTest,
    OrderingRules,
)
from halfcheck._operations.floats.causes import CAUSES as OF_ANY_FLOAT
from halfcheck._operations.floats.patch import BOTH_SIGNS, NEGATIVE, POSITIVE

_COMPARED = {
    Comparing.SIGN_MAGNITUDE: "bit patterns",
    Comparing.NAN_AS_NUMBER: "NaNs as large numbers",
    Comparing.UNSIGNED: "bit patterns as unsigned integers",
    Comparing.SIGNED: "bit patterns as signed integers",
    Comparing.MAGNITUDES: "bit patterns without their signs",
}


@cause(
    "other-minmax",
    "Definitions of min and max differ on NaN and on signed zeros, so two builds can disagree. "
    "Order the comparison and operands as the claimed one does.",
)
def other_minmax(op: Op, claim: OrderingRules) -> Variants:
    for name, orders in DEFINITIONS.items() if op.kind in CHOICES else ():
        for nans, tie in orders:
            yield other_minmax.step(f"follows `{name}`", Stage.WRITE, 1, unordered=nans, tie=tie)


@cause(
    "unordered-is-false",
    "x != NaN must be true, or the usual test x != x misses every NaN. Negate ==, or use the "
    "unordered instruction (__hneu).",
)
def unordered_is_false(op: Op, claim: OrderingRules) -> Variants:
    if op.kind in COMPARISONS:
        phrase = "is false when an operand is NaN"
        yield unordered_is_false.step(phrase, Stage.WRITE, comparing=Comparing.UNORDERED_FALSE)


@cause(
    "unordered-is-true",
    "An ordered comparison with NaN must be false. Don't write a >= b as !(a < b).",
)
def unordered_is_true(op: Op, claim: OrderingRules) -> Variants:
    if op.kind in COMPARISONS:
        phrase = "is true when an operand is NaN"
        yield unordered_is_true.step(phrase, Stage.WRITE, comparing=Comparing.UNORDERED_TRUE)


@cause(
    "compares-bits",
    "By value, -0 equals +0 and NaN equals nothing; bit patterns say otherwise. Compare values.",
)
def compares_bits(op: Op, claim: OrderingRules) -> Variants:
    if op.kind in CLASSIFIERS:
        return
    if op.kind in COMPARISONS:
        yield compares_bits.step(
            "tells -0 from +0", Stage.WRITE, 1, comparing=Comparing.ZEROS_DIFFER
        )
    support = 1 if op.kind == Kind.NONZERO else 4
    for rule, phrase in _COMPARED.items():
        yield compares_bits.step(f"compares {phrase}", Stage.WRITE, support, comparing=rule)
    # These come last, because some give the same results as a simpler fault.
    if op.kind in COMPARISONS and op.arity == 2:
        for rule, phrase in _COMPARED.items():
            yield from _after_tests(rule, phrase)


def _after_tests(rule: Comparing, phrase: str) -> Variants:
    nans = {(1, 1): "NaN", (1, 0): "NaN in a alone", (0, 1): "NaN in b alone", (0, 0): ""}
    for ((first, second), nan), zeros in product(nans.items(), (False, True)):
        if tested := " and for ".join(filter(None, [nan, "two zeros" if zeros else ""])):
            tests = {"tests_first": first, "tests_second": second, "tests_zeros": zeros}
            words = f"compares {phrase}, after a test for {tested}"
            yield compares_bits.step(words, Stage.WRITE, 4, comparing=rule, **tests)


@cause(
    "wrong-for-equals",
    "Sorting and range checks break at equal values. Look for < in place of <=, or the reverse.",
)
def wrong_for_equals(op: Op, claim: OrderingRules) -> Variants:
    if op.kind in (Kind.LT, Kind.LE, Kind.GT, Kind.GE):
        answer = str(op.kind in (Kind.LT, Kind.GT)).lower()
        for signs, which in ((BOTH_SIGNS, ""), (NEGATIVE, "negative "), (POSITIVE, "positive ")):
            phrase = f"is {answer} for equal {which}operands"
            yield wrong_for_equals.step(phrase, Stage.WRITE, equal_is_flipped=signs)


@cause(
    "misclassifies",
    "A whole class of values gets the wrong answer. Mask the sign off, and test the exponent and "
    "the whole fraction.",
)
def misclassifies(op: Op, claim: OrderingRules) -> Variants:
    fmt = op.source
    if op.kind != Kind.ISNAN or not isinstance(fmt, FloatFormat) or not fmt.infinity:
        return

    def step(phrase: str, test: NanTest, bits: int) -> Step:
        return misclassifies.step(phrase, Stage.WRITE, 2, nan_test=test, nan_test_bits=bits)

    quiet, fraction = fmt.hidden_bit >> 1, fmt.hidden_bit - 1
    for code in (fmt.infinity | quiet, fmt.infinity | fraction):
        phrase = f"knows only the NaN {fmt.hex(code)}"
        yield step(phrase, NanTest.EQUALS, code)
        yield step(f"{phrase}, of either sign", NanTest.MAGNITUDE_EQUALS, code)
    low_parts = [(1 << count) - 1 for count in range(1, fmt.fraction_bits)]
    for bits in (*low_parts, *(fraction - low for low in low_parts)):
        yield step(f"tests only the bits {fmt.hex(bits)} of the fraction", NanTest.ANY_SET, bits)


CAUSES = [
    *(other_minmax, unordered_is_false, unordered_is_true, compares_bits, wrong_for_equals),
    *(*OF_ANY_FLOAT, misclassifies),
]
