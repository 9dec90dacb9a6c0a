"""The choices in writing a number in a float format: those a claim can make, and faulty ones."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._core.rules import Rules


class Rounding(StrEnum):
    NEAREST_EVEN = "nearest-even"
    NEAREST_AWAY = "nearest-away"
    TOWARD_ZERO = "toward-zero"
    UP = "up"
    DOWN = "down"
    ODD = "odd"
    # Faults:
    AWAY = "away"
    NEAREST_TOWARD_ZERO = "nearest-toward-zero"
    NEAREST_UP = "nearest-up"
    SAME = "same"  # Subnormal results are rounded as the others are.


class Overflow(StrEnum):
    BY_ROUNDING = "by-rounding"
    SATURATE = "saturate"
    INFINITE = "infinite"  # It gives infinity in every rounding mode.
    # Faults:
    KEEPS_FRACTION = "keeps-fraction"  # Only the exponent is clamped.
    RUNS_ON = "runs-on"  # It counts on through the NaN codes, up to the last.
    WRAPS = "wraps"  # The exponent is masked.
    SPILLS = "spills"  # The exponent is not masked, and reaches the sign bit.


class Infinity(StrEnum):
    KEEP = "keep"
    SATURATE = "saturate"
    NAN = "nan"  # This one is a fault.


class Flush(StrEnum):
    """Which value must be subnormal for the result to be zero."""

    NEVER = "never"
    ROUNDED = "rounded"
    EXACT = "exact"
    UNBOUNDED = "unbounded"  # The value is rounded as if the exponent had no lower limit.


class LowestBinade(StrEnum):
    """Where e8m0 puts the values between its first two. In a float32 they are subnormal."""

    ROUNDED = "rounded"
    UP = "up"
    DOWN = "down"


class Nan(StrEnum):
    X86 = "x86"
    ARM = "arm"
    SHIFTED = "shifted"  # A widening does as x86, but keeps a signalling NaN signalling.
    CUDA = "cuda"
    CANONICAL = "canonical"
    CUDA_CAST = "cuda-cast"  # CUDA's float32 NaN is converted. An overflow keeps its sign.


@dataclass(frozen=True)
class Encoding(Rules):
    """The defaults are IEEE 754's."""

    rounding: Rounding = Rounding.NEAREST_EVEN
    overflow: Overflow = Overflow.BY_ROUNDING
    infinity: Infinity = Infinity.KEEP
    flush_inputs: bool = False
    flush_results: Flush = Flush.NEVER
    nan: Nan = Nan.X86
    clamps_integers: bool = False  # A cast to an integer saturates, and gives 0 for NaN.
    lowest_binade: LowestBinade = LowestBinade.ROUNDED

    @property
    def passes_nans_on(self) -> bool:
        return self.nan in (Nan.X86, Nan.ARM, Nan.SHIFTED)


IEEE = Encoding()
