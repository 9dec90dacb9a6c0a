"""The known faults in exception flags, and which of them explain the flags that were raised."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from halfcheck._core.causes import Cause
from halfcheck._core.claims import Claim
from halfcheck._core.numbers import Flag
from halfcheck._oracle.marks import ALL, Choice, Mark, Raised, choices, in_words, judged

WRONG_FLAGS = Cause(
    "wrong-flags",
    "The value is right and the exception flags are not. Underflow needs an inexact result that "
    "is tiny; overflow also raises inexact.",
)


NEVER_RAISED = Cause(
    "flag-never-raised",
    "A caller that tests this flag never sees the exception. If the code keeps its flags outside "
    "the floating-point environment, say where with --bind OP.flags=EXPR.",
)
OTHER_TININESS = Cause(
    "other-tininess",
    "IEEE 754 allows both: x86 and RISC-V find a result tiny after rounding, and Arm before.",
    or_claim="--tininess",
)
OTHER_INTEGER_INEXACT = Cause(
    "other-integer-inexact",
    "IEEE 754 has a cast of each kind. Processors raise inexact when a fraction is dropped.",
    or_claim="--integer-inexact",
)
UNDERFLOW_BY_RESULT = Cause(
    "underflow-by-result",
    "Tininess is of the value with an unbounded exponent, not of the result that is delivered. "
    "Round it to the full precision first, or test it before rounding.",
)
UNDERFLOW_WHEN_EXACT = Cause(
    "underflow-when-exact", "With no trap, underflow needs a result that is tiny and inexact."
)
INEXACT_MISSED = Cause(
    "inexact-missed",
    "Inexact is expected whenever the result differs from the exact value. Take in the sticky bit, "
    "and raise it with every overflow and underflow.",
)
OVERFLOW_MISSED = Cause(
    "overflow-missed", "Test the exponent after rounding, when the carry has reached it."
)
INVALID_MISSED = Cause(
    "invalid-missed",
    "A signalling NaN always raises invalid, and in <, <=, > and >= a quiet one does too.",
)
SPURIOUS_FLAG = Cause(
    "spurious-flag",
    "A result that comes of a special operand is exact. Mask the rounding's flags on that path.",
)
OUT_OF_ORDER = Cause(
    "flags-out-of-order",
    "From bit 0 up, they are inexact, underflow, overflow, divide by zero and invalid. If the "
    "code has another order by design, put them into this one in the binding.",
)
CAUSES = [
    *(NEVER_RAISED, OTHER_TININESS, OTHER_INTEGER_INEXACT, UNDERFLOW_BY_RESULT),
    *(UNDERFLOW_WHEN_EXACT, INEXACT_MISSED, OVERFLOW_MISSED, INVALID_MISSED, SPURIOUS_FLAG),
    *(OUT_OF_ORDER, WRONG_FLAGS),
]
NAMES = {cause.name for cause in CAUSES}
_NANS = Mark.QUIET_NAN | Mark.SIGNALLING_NAN
# A fault needs this many cases, and must show in this share of the cases that it affects.
_SUPPORT, _SHARE = 2, 0.95


class FlagFault(NamedTuple):
    cause: Cause
    phrase: str
    # This maps a case's marks and its flags without the fault to its flags with the fault.
    changed: Callable[[int, int], int]


def _drops(cause: Cause, phrase: str, flags: int, where: int = 0) -> FlagFault:
    return FlagFault(cause, phrase, lambda m, old: old & ~flags if m & where or not where else old)


def _adds(cause: Cause, phrase: str, flags: int, where: int) -> FlagFault:
    return FlagFault(cause, phrase, lambda marks, old: old | flags if marks & where else old)


def _moves(phrase: str, places: dict[int, int]) -> FlagFault:
    return FlagFault(
        OUT_OF_ORDER, phrase, lambda _, old: sum(places.get(f, f) for f in Flag if old & f)
    )


def _hypotheses(choice: Choice) -> Iterator[FlagFault]:
    """Yield the possible faults. If two explain equally much, the earlier is reported."""
    inexact, underflow, overflow, by_zero, invalid = Flag
    if choice.tininess == "after":
        yield _adds(OTHER_TININESS, "detects tininess before rounding", underflow, Mark.TINY_BEFORE)
    else:
        yield _drops(OTHER_TININESS, "detects tininess after rounding", underflow, Mark.TINY_BEFORE)
    if choice.integer_inexact == "no":
        yield _adds(OTHER_INTEGER_INEXACT, "raises inexact for a fraction", inexact, Mark.FRACTION)
    else:
        yield _drops(OTHER_INTEGER_INEXACT, "raises no inexact", inexact, Mark.FRACTION)
    for flags in (*Flag, ALL):
        what = "any flag" if flags == ALL else in_words(flags)
        yield _drops(NEVER_RAISED, f"never raises {what}", flags)
    phrase = "raises no underflow if the result is the smallest normal"
    yield _drops(UNDERFLOW_BY_RESULT, phrase, underflow, Mark.BECOMES_NORMAL)
    yield _adds(
        UNDERFLOW_WHEN_EXACT, "raises underflow for exact results", underflow, Mark.TINY_EXACT
    )
    for flag in (overflow, underflow):
        yield _drops(INEXACT_MISSED, f"raises {in_words(flag)} without inexact", inexact, flag)
    for flags in (inexact, inexact | underflow):
        yield _drops(INEXACT_MISSED, "leaves the sticky bit out of inexact", flags, Mark.STICKY)
    yield _drops(OVERFLOW_MISSED, "misses an overflow by rounding", overflow, Mark.CARRIES)
    for what, mark in (("a signalling", Mark.SIGNALLING_NAN), ("any", _NANS)):
        yield _drops(INVALID_MISSED, f"raises no invalid for {what} NaN", invalid, mark)
    phrase = "raises no invalid for a quiet NaN"
    yield FlagFault(
        INVALID_MISSED, phrase, lambda m, old: 0 if m & _NANS == Mark.QUIET_NAN else old
    )
    for flags, what, where in (
        (invalid, "for a quiet NaN", Mark.QUIET_NAN),
        (invalid, "for a signalling NaN", Mark.SIGNALLING_NAN),
        (by_zero, "for every zero divisor", Mark.ZERO_DIVISOR),
        (inexact, "with invalid", invalid),
        *((f, "for infinity", Mark.INFINITY) for f in (inexact, overflow, overflow | inexact)),
        *((f, "for a NaN", _NANS) for f in (inexact, overflow, overflow | inexact)),
    ):
        yield _adds(SPURIOUS_FLAG, f"raises {in_words(flags)} {what}", flags, where)
    yield _moves("has its flags in reverse", dict(zip(Flag, reversed(Flag), strict=True)))
    for one, other in combinations(Flag, 2):
        yield _moves(f"swaps {in_words(one)} and {in_words(other)}", {one: other, other: one})


def wrong_under(choice: Choice, raised: list[Raised]) -> list[Raised]:
    return [
        each for each in raised if (each.flags ^ choice.expected(each.marks)) & judged(each.marks)
    ]


def best_choice(claim: Claim, raised: list[Raised]) -> Choice:
    return min(choices(claim), key=lambda c: sum(each.cases for each in wrong_under(c, raised)))


def _gain(fault: FlagFault, modelled: dict[Raised, int]) -> int:
    """Count the flags that a fault explains, or return 0 unless it nearly always fits."""
    right = missed = kinds = 0
    for each, old in modelled.items():
        new = fault.changed(each.marks, old)
        if changes := (new ^ old) & judged(each.marks):
            is_seen = not (new ^ each.flags) & changes
            right, missed = right + each.cases * is_seen, missed + each.cases * (not is_seen)
            kinds += changes.bit_count() * (1 if is_seen else -1)
    # A choice that IEEE 754 allows is likelier than chance, so one case is enough.
    support = 1 if fault.cause.or_claim else _SUPPORT
    return kinds if right >= max(support, _SHARE * (right + missed)) else 0


def blamed(choice: Choice, raised: list[Raised]) -> dict[FlagFault | None, list[Raised]]:
    """Group the wrong flags by the first fault that affects each, or under None if unexplained."""
    modelled = {each: choice.expected(each.marks) for each in raised}
    hypotheses, first = list(_hypotheses(choice)), dict[Raised, FlagFault]()
    while (
        hypotheses
        and _gain(fault := max(hypotheses, key=lambda f: _gain(f, modelled)), modelled) > 0
    ):
        hypotheses.remove(fault)
        for each, old in modelled.items():
            modelled[each] = fault.changed(each.marks, old)
            if modelled[each] != old:
                first.setdefault(each, fault)
    found: dict[FlagFault | None, list[Raised]] = {}
    for each in wrong_under(choice, raised):
        is_given = not (modelled[each] ^ each.flags) & judged(each.marks)
        found.setdefault(first[each] if is_given else None, []).append(each)
    return found
