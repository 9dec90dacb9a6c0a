"""Rounding in the right mode that loses or gains a bit on the way."""

from halfcheck._core.causes import Stage, Variants, cause
from halfcheck._core.formats import F32
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._operations.arithmetic.rules import RoundingRules, narrowed_format
from halfcheck._operations.floats.rules import Carry


@cause(
    "carry-lost",
    "Rounding up a fraction of all ones must raise the exponent. Add the increment to the packed "
    "exponent and fraction together.",
)
def carry_lost(op: Op, claim: RoundingRules) -> Variants:
    fates = {Carry.DROPPED: "drops", Carry.ORED: "ORs", Carry.AVOIDED: "never makes"}
    for rule, fate in fates.items() if narrowed_format(op) else ():
        yield carry_lost.step(f"{fate} the carry into the exponent", Stage.ROUNDING, carry=rule)


@cause(
    "carry-counted-twice",
    "Tiny values just below a power of two come out doubled. For a subnormal result, take the "
    "exponent from the value before it is rounded.",
)
def carry_twice(op: Op, claim: RoundingRules) -> Variants:
    if narrowed_format(op):
        phrase = "carries into a subnormal's exponent before it shifts, and again after"
        yield carry_twice.step(phrase, Stage.ROUNDING, carry=Carry.TWICE)


@cause(
    "sticky-bits-lost",
    "Values just above a tie are taken for the tie. OR every dropped bit into the lowest one "
    "before rounding.",
)
def sticky_bits_lost(op: Op, claim: RoundingRules) -> Variants:
    if not (fmt := narrowed_format(op)):
        return
    precision, widest = fmt.fraction_bits + 1, 24 if op.source == F32 else 33
    for field, words, counts in (
        ("guard_bits", "below the last place", range(1, widest - precision + 1)),
        ("kept_bits", "from the top", range(precision + 1, widest)),
    ):
        for count in counts:
            phrase = f"looks at only {plural(count, 'bit')} {words}"
            only_tiny, tiny = (
                f"{phrase} where the result is subnormal",
                {f"subnormal_{field}": count},
            )
            yield sticky_bits_lost.step(only_tiny, Stage.ROUNDING, 2, **tiny)
            yield sticky_bits_lost.step(phrase, Stage.ROUNDING, 4, **tiny, **{field: count})


CAUSES = [carry_lost, carry_twice, sticky_bits_lost]
