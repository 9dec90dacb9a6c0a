"""The faults of a scale that is computed from its group."""

from halfcheck._core.causes import Cause

SCALE_ROUNDED_LATE = Cause(
    "scale-rounded-after-use",
    "The codes are the nearest for another scale than the stored one. Round the scale first, and "
    "divide by that.",
)
ZERO_SCALE = Cause(
    "zero-scale",
    "Dividing by a scale of zero gives NaN, or loses the group. Keep it in float32, and give "
    "it a small floor.",
)
SCALE_OVERFLOWS = Cause(
    "scale-overflows",
    "Finite values decode to infinity or NaN. Compute and keep the scale in float32, and divide "
    "both ends of a range before subtracting them.",
    or_claim="--x-range",
)
SCALE_FLOOR = Cause(
    "scale-floor",
    "Small groups use only a few of their codes. Lower the floor: the epsilon of a narrow format "
    "is far too large for one.",
    or_claim="--x-range",
)
SCALE_TOO_SMALL = Cause(
    "scale-too-small",
    "Much of each group is clipped. Check what the maximum is divided by against the largest code.",
)
ZERO_POINT_OUT_OF_RANGE = Cause(
    "zero-point-out-of-range",
    "The codes no longer cover the group. Widen its range to include zero before the scale is "
    "computed, so that the zero point needs no clamp.",
)
CAUSES = [
    *(SCALE_ROUNDED_LATE, ZERO_SCALE, SCALE_OVERFLOWS, SCALE_FLOOR, SCALE_TOO_SMALL),
    ZERO_POINT_OUT_OF_RANGE,
]
