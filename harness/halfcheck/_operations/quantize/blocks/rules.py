"""How a quantizer chooses its scale and applies it."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.quantize.rules import ScalingRules


class ScaleRule(StrEnum):
    """For NVFP4 these round amax / 6: down, up (both of the ceilings) or to nearest."""

    FLOOR = "floor"
    CEIL = "ceil"
    RCEIL = "rceil"
    EVEN = "even"


class Applied(StrEnum):
    """What the elements are divided by."""

    STORED = "stored"
    NORMAL = "normal"  # at least the smallest normal number
    ONE_FOR_LEAST = "one-for-least"  # where the scale's byte is 0
    ZERO_FOR_LEAST = "zero-for-least"
    UNCLAMPED = "unclamped"
    UNROUNDED = "unrounded"  # amax over the largest element
    FLOOR = "floor"  # that rule's scale
    ONE = "one"
    INVERSE = "inverse"
    NO_TENSOR = "no-tensor"


@dataclass(frozen=True)
class BlockRules(ScalingRules):
    scale_rule: ScaleRule = ScaleRule.FLOOR
    propagates: bool = False
    has_nan_scale: bool = False  # in a block that holds NaN
    symmetric: bool = False  # MXINT8 leaves -2 unused
    # Faults:
    threshold: int = 0  # the fraction of amax, as in a float32, from which the scale is one more
    scale_offset: int = 0  # in codes
    early: int = 0  # so many float32 units below a step, the scale may have taken it
    late: int = 0
    scale_via_bits: int = 0  # amax / 6 is first rounded to this precision
    scale_ties_away: bool = False
    least_scale: int = 0  # bytes, at which it is clamped
    largest_scale: int = 0
    flushes_scale: bool = False  # NVFP4's subnormal scales become 0
    scale_wraps: bool = False
    scale_overflows: bool = False
    saturates_from: int = 0  # this byte and those above it become the largest
    applied: Applied = Applied.STORED
    applied_shift: int = 0
    zero_is_nan: bool = False
    zero_quotient_is_positive: bool = False
    loses_nan: bool = False
    loses_infinity: bool = False
    element_wraps: bool = False  # MXINT8 does not clamp
    rounds_distances: bool = (
        False  # of the codes whose float32 distance is least, it takes the first
    )
