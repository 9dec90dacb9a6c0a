"""How a quantizer chooses its scale and applies it."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.quantize.rules import ScalingRules


class ScaleRule(StrEnum):
    """The rules for choosing a scale.

    For NVFP4 they round amax / 6 down (floor), up (ceil and rceil) or to nearest (even).
    """

    FLOOR = "floor"
    CEIL = "ceil"
    RCEIL = "rceil"
    EVEN = "even"


class Applied(StrEnum):
    """What the elements are divided by."""

    STORED = "stored"
    NORMAL = "normal"  # The divisor is at least the smallest normal number.
    ONE_FOR_LEAST = "one-for-least"  # The divisor is 1 where the scale's byte is 0.
    ZERO_FOR_LEAST = "zero-for-least"
    UNCLAMPED = "unclamped"
    UNROUNDED = "unrounded"  # The divisor is amax over the largest element.
    FLOOR = "floor"  # The divisor is the floor rule's scale.
    ONE = "one"
    INVERSE = "inverse"
    NO_TENSOR = "no-tensor"


@dataclass(frozen=True)
class BlockRules(ScalingRules):
    scale_rule: ScaleRule = ScaleRule.FLOOR
    propagates: bool = False
    has_nan_scale: bool = False  # A block that holds NaN must get the NaN scale.
    symmetric: bool = False  # MXINT8 leaves -2 unused.
    # The remaining fields are faults.
    threshold: int = 0  # The scale steps up where amax's float32 fraction reaches this.
    scale_offset: int = 0  # This is added to the scale's byte.
    early: int = 0  # The scale may step up to this many float32 units early.
    late: int = 0
    scale_via_bits: int = 0  # amax / 6 is first rounded to this precision.
    scale_ties_away: bool = False
    least_scale: int = 0  # The scale's byte is clamped to this and to `largest_scale`.
    largest_scale: int = 0
    flushes_scale: bool = False  # NVFP4's subnormal scales become 0.
    scale_wraps: bool = False
    scale_overflows: bool = False
    saturates_from: int = 0  # This scale byte and those above it become the largest.
    applied: Applied = Applied.STORED
    applied_shift: int = 0
    zero_is_nan: bool = False
    zero_quotient_is_positive: bool = False
    loses_nan: bool = False
    loses_infinity: bool = False
    element_wraps: bool = False  # MXINT8 does not clamp.
    rounds_distances: bool = False  # It takes the first code at the least float32 distance.
