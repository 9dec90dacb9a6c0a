"""The faults of choosing and applying a scale."""

from halfcheck._core.causes import Stage, Step, Variants, cause
from halfcheck._core.formats import F32, IntFormat
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._operations.arithmetic.causes.laws import SATURATES_EARLY
from halfcheck._operations.arithmetic.causes.limits import does_not_saturate, overflow_wraps
from halfcheck._operations.arithmetic.causes.modes import double_rounding
from halfcheck._operations.arithmetic.causes.nans import nan_becomes_number
from halfcheck._operations.floats.causes import zero_sign_lost
from halfcheck._operations.quantize.blocks.rules import Applied, BlockRules, ScaleRule
from halfcheck._operations.quantize.formats import block_of

_WINDOWS = [1 << k for k in (0, 2, 4, 6, 8, 12, 16, 18, 20, 21, 22)]
NVFP4_RULES = (ScaleRule.EVEN, ScaleRule.RCEIL)
_NVFP4_WORDS = {ScaleRule.FLOOR: "down", ScaleRule.RCEIL: "up", ScaleRule.EVEN: "to nearest"}


def rule_phrase(op: Op, rule: ScaleRule) -> str:
    if block_of(op).is_mx:
        return f"chooses its scale by the {rule} rule"
    return f"rounds its scale {_NVFP4_WORDS[rule]}"


@cause(
    "other-scale-rule",
    "Its blocks differ from those of code that follows the claimed rule. Check how the maximum is "
    "rounded, and the element's largest exponent that is taken off.",
)
def other_rule(op: Op, claim: BlockRules) -> Variants:
    is_mx = block_of(op).is_mx
    others = [rule for rule in (ScaleRule if is_mx else _NVFP4_WORDS) if rule != claim.scale_rule]
    rules = [other_rule.step(rule_phrase(op, r), Stage.READ, scale_rule=r) for r in others]
    yield from rules
    if not is_mx and claim.scale_rule == ScaleRule.EVEN:
        yield other_rule.step(
            "rounds the ties of its scale up", Stage.READ, 2, scale_ties_away=True
        )
    sizes = sorted({1, 2, block_of(op).max_exponent} - {0})
    for binades in (sign * size for size in sizes for sign in (1, -1)):
        phrase = f"chooses a scale 2^{binades} times the rule's"
        step = other_rule.step(phrase, Stage.READ, scale_offset=binades * (1 if is_mx else 8))
        yield step
        yield from ((rule, step) for rule in rules)  # With the offset, another rule may fit better.


def near_rule_step(op: Op, rule: ScaleRule, early: int, late: int) -> Step:
    phrase = f"{rule_phrase(op, rule)}, give or take {max(early, late):,} float32 units"
    return other_rule.step(phrase, Stage.READ, scale_rule=rule, early=early, late=late)


def significand(fraction: int) -> str:
    return f"{1 + fraction / F32.hidden_bit:.8g}"


def threshold_step(fraction: int, offset: int) -> Step:
    phrase = f"steps its scale where the maximum's significand reaches {significand(fraction)}"
    changes = {"threshold": fraction} | ({"scale_offset": offset} if offset else {})
    return other_rule.step(phrase, Stage.READ, 4, **changes)


def window_step(side: str, window: int, distance: str = "") -> Step:
    """Make the fault of a scale that steps early or late.

    `window` is in float32 units. `distance` is the measured distance in words, if there is one.
    """
    distance = distance or f"by no more than {plural(window, 'float32 unit')}"
    found = steps_early if side == "early" else steps_late
    return found.step(f"steps its scale {side}, {distance}", Stage.READ, 2, **{side: window})


@cause(
    "scale-steps-early",
    "Just below a step the scale is too large, and the block loses a bit. By a few units, "
    "a rounded log2 does this: read the exponent from the bits. By many, look for an epsilon.",
)
def steps_early(op: Op, claim: BlockRules) -> Variants:
    return (window_step("early", window) for window in _WINDOWS)


@cause(
    "scale-steps-late",
    "Just above a step the scale is too small, and the maximum is clipped. By a few units, a "
    "rounded log2 or reciprocal does this: compare the bits. By many, check clamps and flushing.",
)
def steps_late(op: Op, claim: BlockRules) -> Variants:
    return (window_step("late", window) for window in _WINDOWS)


@cause(
    "scale-range-cut",
    "The scale stops short of an end of its format, so blocks there lose bits or are clipped. "
    "Clamp E8M0's exponent to -127..127, and UE4M3 to 448; keep its subnormals, or clamp at 2^-6.",
)
def range_cut(op: Op, claim: BlockRules) -> Variants:
    if not block_of(op).is_mx:
        yield range_cut.step("has no scale above 240", Stage.WRITE, 2, largest_scale=0x77)
        yield range_cut.step("flushes scales below 2^-6 to 0", Stage.WRITE, 2, flushes_scale=True)
        for exponent in range(-5, 0):
            phrase = f"has no scale below 2^{exponent}"
            yield range_cut.step(phrase, Stage.WRITE, 2, least_scale=8 * (exponent + 7))
        return
    for byte in (1, 2, 3):
        yield range_cut.step(f"has no scale below 2^{byte - 127}", Stage.WRITE, 2, least_scale=byte)


@cause(
    "scale-wraps",
    "Blocks at an end of the range decode to NaN or to huge values. Clamp the scale's exponent to "
    "-127..127 before it is stored.",
)
def scale_wraps(op: Op, claim: BlockRules) -> Variants:
    if block_of(op).is_mx:
        phrase = "lets the scale's byte wrap around beyond its range"
        yield scale_wraps.step(phrase, Stage.WRITE, 2, scale_wraps=True)


@cause(
    "scale-not-applied",
    "The block decodes to other values than went in. Divide by the very scale that is stored, "
    "after it is rounded and clamped.",
)
def not_applied(op: Op, claim: BlockRules) -> Variants:
    is_mx = block_of(op).is_mx
    least = "where it stores 2^-127" if is_mx else "where it stores 0"
    ways = {
        Applied.NORMAL: f"divides by 2^-126 {least}" if is_mx else "divides by 2^-6 at least",
        Applied.ONE_FOR_LEAST: f"divides by 1 {least}",
        Applied.UNCLAMPED: "divides by its scale before that is clamped",
        Applied.UNROUNDED: "divides by its scale before that is rounded",
        Applied.ONE: "does not divide by the block's scale",
        Applied.INVERSE: "multiplies by the block's scale",
    }
    if is_mx:
        ways[Applied.ZERO_FOR_LEAST] = f"divides by 0 {least}"
        ways[Applied.FLOOR] = "divides by the floor rule's scale, and stores another"
    else:
        ways[Applied.NO_TENSOR] = "does not divide the elements by the tensor's scale"
    for way, phrase in ways.items():
        yield not_applied.step(phrase, Stage.FIRST_ROUNDING, 2, applied=way)
    for shift in (1, -1, 2, -2):
        phrase = f"divides by {2.0**shift:g} times the scale that it stores"
        yield not_applied.step(phrase, Stage.FIRST_ROUNDING, applied_shift=shift)


@cause(
    "zero-block-is-nan",
    "Padding and pruned weights turn into NaN. Treat a maximum or a scale of zero apart, before "
    "any logarithm or division.",
)
def zero_is_nan(op: Op, claim: BlockRules) -> Variants:
    which = "a block of zeros" if block_of(op).is_mx else "zeros where the scale is 0"
    yield zero_is_nan.step(f"turns {which} into NaN", Stage.WRITE, 1, zero_is_nan=True)


@cause(
    "infinity-lost",
    "An earlier overflow is hidden. Give a block that holds infinity the NaN scale.",
    or_claim="--block-nan any",
)
def infinity_lost(op: Op, claim: BlockRules) -> Variants:
    if claim.propagates:
        phrase = "turns infinity into a finite value"
        yield infinity_lost.step(phrase, Stage.WRITE, 1, loses_infinity=True)


CAUSES = [other_rule, steps_early, steps_late, zero_is_nan, range_cut, scale_wraps, not_applied]
CAUSES += [infinity_lost]


def as_in_conversions(op: Op, claim: BlockRules) -> list[Step]:
    """Return the faults that share a conversion's cause, but have a model of their own."""
    block, steps = block_of(op), []
    if claim.propagates:
        phrase = "turns NaN into a number"
        if claim.has_nan_scale:
            phrase = "gives a block that holds NaN a scale that is a number"
        steps.append(nan_becomes_number.step(phrase, Stage.WRITE, 1, loses_nan=True))
    if isinstance(block.element, IntFormat):
        phrase = "lets an element wrap around where it should clamp"
        steps.append(overflow_wraps.step(phrase, Stage.RANGE, 2, element_wraps=True))
    else:
        phrase = "gives +0 where the float32 quotient is -0"
        steps.append(zero_sign_lost.step(phrase, Stage.WRITE, 1, zero_quotient_is_positive=True))
    if block.is_mx:
        phrase = "makes the scale NaN where the maximum rounds up to 2^128"
        steps.append(does_not_saturate.step(phrase, Stage.WRITE, 2, scale_overflows=True))
    else:
        phrase = "lets a scale above 448 become NaN"
        steps.append(does_not_saturate.step(phrase, Stage.WRITE, 2, scale_overflows=True))
        phrase = "picks elements by float32 distances, so huge values get small ones or zero"
        steps.append(does_not_saturate.step(phrase, Stage.RANGE, rounds_distances=True))
        phrase = "gives the scale 448 wherever 256 or more is expected"
        steps.append(SATURATES_EARLY.step(phrase, Stage.READ, 2, saturates_from=0x78))
        for name, bits in (("bf16", 8), ("f16", 11)):
            phrase = f"rounds its scale twice, first to {name}"
            steps.append(double_rounding.step(phrase, Stage.READ, scale_via_bits=bits))
    return steps
