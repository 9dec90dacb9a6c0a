"""The faults of reading and writing a number. Only the C oracle models them."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._core.encoding import Encoding, Rounding
from halfcheck._core.rules import Word64
from halfcheck._operations.floats.patch import Patch


class Reading(StrEnum):
    """How a subnormal operand is read."""

    RIGHT = "right"
    SUBNORMAL = "subnormal"  # as if it were normal
    SUBNORMAL_AND_ZERO = "subnormal-and-zero"
    HIDDEN_BIT = "hidden-bit"
    HALVED = "halved"
    DOUBLED = "doubled"
    UNSCALED = "unscaled"  # as the float32 subnormal with that fraction


class Carry(StrEnum):
    """What becomes of the carry when rounding up leaves the fraction."""

    RIGHT = "right"
    DROPPED = "dropped"
    ORED = "ored"
    AVOIDED = "avoided"
    TWICE = "twice"  # before a subnormal is shifted, and then again


class ZeroSign(StrEnum):
    RIGHT = "right"
    INPUTS = "inputs"  # -0 is read as +0
    RESULTS = "results"  # every zero result is +0
    UNDERFLOWS = "underflows"  # every zero from a nonzero value is +0
    VANISHED = "vanished"  # as the last, but only below half the smallest subnormal
    NAN = "nan"  # -0 is written, in a format where that code is NaN
    NAN_UNDERFLOWS = "nan-underflows"


class NanBecomes(StrEnum):
    NAN = "nan"
    INFINITY = "infinity"  # when the top nan_seen_bits of its payload are zero
    ROUNDED = "rounded"  # its payload is rounded like a number's, and may become zero
    FMAX_FMIN = "fmax-fmin"  # clamped by two calls, of which the first passes on a signalling NaN
    FMIN_FMAX = "fmin-fmax"
    LOW_BITS = "low-bits"  # it keeps the low end of its nan_seen_bits of payload
    LARGEST = "largest"
    HIGHEST = "highest"
    LOWEST = "lowest"
    ZERO = "zero"


class NanCarry(StrEnum):
    """What becomes of the carry when a NaN's payload is rounded like a number's."""

    NONE = "none"
    INTO_SIGN = "into-sign"
    UNDER_SIGN = "under-sign"  # the sign is ORed in afterwards


_NONE = Word64(0)


@dataclass(frozen=True)
class FloatRules(Encoding):
    reading: Reading = Reading.RIGHT
    top_is_finite: bool = False  # infinity and NaN are read as numbers
    via_bits: int = 0  # a first rounding, to nearest, to this precision
    via_min_exponent: int = 0
    subnormal_rounding: Rounding = Rounding.SAME
    kept_bits: int = 0  # rounding sees this many from the top,
    guard_bits: int = 0  # or below the unit
    subnormal_kept_bits: int = 0
    subnormal_guard_bits: int = 0
    carry: Carry = Carry.RIGHT
    underflow_wraps: bool = False
    underflow_is_nan: bool = False  # only in a format without zero
    zero_below: Word64 = _NONE  # magnitudes, as float64 patterns
    infinite_from: Word64 = _NONE
    nan_from: Word64 = _NONE
    zero_sign: ZeroSign = ZeroSign.RIGHT
    nan_becomes: NanBecomes = NanBecomes.NAN
    nan_seen_bits: int = 0
    nan_carry: NanCarry = NanCarry.NONE
    patches: tuple[Patch, ...] = ()  # where two overlap, the later holds
