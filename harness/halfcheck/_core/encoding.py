"""The legitimate choices in writing a number in a float format. Faults have further words."""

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
    SAME = "same"  # for subnormal results: as for the others


class Overflow(StrEnum):
    BY_ROUNDING = "by-rounding"
    SATURATE = "saturate"
    INFINITE = "infinite"  # whatever the rounding
    # Faults:
    KEEPS_FRACTION = "keeps-fraction"  # only the exponent is clamped
    RUNS_ON = "runs-on"  # through the NaN codes, up to the last
    WRAPS = "wraps"  # the exponent is masked
    SPILLS = "spills"  # the exponent is not even masked, and reaches the sign


class Infinity(StrEnum):
    KEEP = "keep"
    SATURATE = "saturate"
    NAN = "nan"  # a fault


class Flush(StrEnum):
    """Which value must be subnormal for the result to be zero."""

    NEVER = "never"
    ROUNDED = "rounded"
    EXACT = "exact"
    UNBOUNDED = "unbounded"  # the one rounded with an unbounded exponent


class LowestBinade(StrEnum):
    """Where e8m0 puts the values between its first two. In a float32 they are subnormal."""

    ROUNDED = "rounded"
    UP = "up"
    DOWN = "down"


class Nan(StrEnum):
    X86 = "x86"
    ARM = "arm"
    SHIFTED = "shifted"  # as x86, but a signalling NaN stays one; only for widening
    CUDA = "cuda"
    CANONICAL = "canonical"
    CUDA_CAST = "cuda-cast"  # CUDA's float32 NaN, converted; one for an overflow keeps its sign


@dataclass(frozen=True)
class Encoding(Rules):
    """The defaults are IEEE 754's."""

    rounding: Rounding = Rounding.NEAREST_EVEN
    overflow: Overflow = Overflow.BY_ROUNDING
    infinity: Infinity = Infinity.KEEP
    flush_inputs: bool = False
    flush_results: Flush = Flush.NEVER
    nan: Nan = Nan.X86
    clamps_integers: bool = False  # and NaN gives 0
    lowest_binade: LowestBinade = LowestBinade.ROUNDED

    @property
    def passes_nans_on(self) -> bool:
        return self.nan in (Nan.X86, Nan.ARM, Nan.SHIFTED)


IEEE = Encoding()
