"""One exact behaviour of an implementation: what a claim allows, or a model of a fault."""

from typing import NamedTuple


class Rules(NamedTuple):
    """The defaults are IEEE 754. `_oracle/c/types.h` has the same fields and explains each word."""

    # Legitimate choices. The reference and the native oracle both follow these.
    rounding: str = "nearest-even"
    overflow: str = "by-rounding"
    infinity: str = "keep"
    flush_inputs: bool = False
    flush_results: str = "never"
    nan: str = "x86"
    unordered: str = "propagate"
    tie: str = "ordered"

    # Faults. Only the native oracle models these.
    subnormal_rounding: str = "same"
    reading: str = "right"
    zero_sign: str = "right"
    top_is_finite: bool = False
    carry: str = "right"
    underflow_wraps: bool = False
    via_bits: int = 0
    via_min_exponent: int = 0
    unfused: bool = False
    kept_bits: int = 0
    guard_bits: int = 0
    subnormal_kept_bits: int = 0
    subnormal_guard_bits: int = 0
    zero_below: int = 0
    infinite_from: int = 0
    nan_from: int = 0
    nan_becomes: str = "nan"
    nan_seen_bits: int = 0
    comparing: str = "right"
    sum_overflows: str = "never"
    shift_wraps: str = "never"
    multiplier: str = "right"
    by_one: str = "right"
    most_negative: str = "right"
    floors: bool = False
