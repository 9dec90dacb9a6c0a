"""What the codes of a group stand for, before its scale and zero point are applied."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from halfcheck._core.arrays import Results
from halfcheck._core.formats import FORMATS, NARROW, FloatFormat, Format, IntFormat
from halfcheck._operations.floats.reals import Reals, values_of

I4, U4, NF4 = IntFormat("i4", 4, True), IntFormat("u4", 4, False), IntFormat("nf4", 4, False)
FP8 = [fmt for fmt in NARROW if fmt.bits == 8]
CODE_FORMATS: list[Format] = [FORMATS["i8"], FORMATS["u8"], I4, U4, NF4, *FP8]
# These are the levels of QLoRA's NormalFloat, as float32 holds them.
_NF4_LEVELS = (
    *(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453),
    *(-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0.0),
    *(0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224),
    *(0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0),
)
_TO_INTEGERS: dict[str, Callable[[Reals], Reals]] = {
    "nearest-even": np.rint,
    "nearest-up": lambda x: np.floor(x + 0.5),
    "nearest-down": lambda x: np.ceil(x - 0.5),
    "nearest-away": lambda x: np.copysign(np.floor(abs(x) + 0.5), x),
    "nearest-toward-zero": lambda x: np.copysign(np.ceil(abs(x) - 0.5), x),
    "toward-zero": np.trunc,
    "away": lambda x: np.copysign(np.ceil(abs(x)), x),
    "half, then toward-zero": lambda x: np.trunc((x + 0.5).astype(np.float32)).astype(np.float64),
    "up": np.ceil,
    "down": np.floor,
}


@dataclass(frozen=True)
class Codebook:
    format: Format

    @cached_property
    def is_integer(self) -> bool:
        return isinstance(self.format, IntFormat) and self.format != NF4

    @cached_property
    def values(self) -> Reals:
        """Give the value of each byte, or NaN. A code of i4 may be a nibble or a whole byte."""
        fmt, found = self.format, np.full(256, np.nan)
        if fmt == NF4:
            found[:16] = _NF4_LEVELS
        elif isinstance(fmt, FloatFormat):
            found = values_of(fmt, np.arange(256))
        else:
            levels = np.arange(fmt.lowest, fmt.highest + 1)
            found[levels & 0xFF], found[levels & fmt.mask] = levels, levels
        return found

    @cached_property
    def levels(self) -> Reals:
        return np.unique(self.values[np.isfinite(self.values)])

    @cached_property
    def lowest(self) -> float:
        return float(self.levels[0])

    @cached_property
    def highest(self) -> float:
        return float(self.levels[-1])

    @cached_property
    def boundaries(self) -> Reals:
        return (self.levels[1:] + self.levels[:-1]) / 2

    @cached_property
    def widest_gap(self) -> float:
        return float(np.diff(self.levels).max())

    @property
    def slack(self) -> float:
        """Libraries write the levels of NF4 with as few as four digits."""
        return 1e-4 if self.format == NF4 else 0.0

    @cached_property
    def divisors(self) -> list[float]:
        """List what the usual rules divide a group's maximum by, the most usual first."""
        if not self.is_integer:
            return [self.highest, *([224.0] if self.highest == 240 else [])]
        half = (self.highest - self.lowest) / 2
        return [half - 0.5, half, half + 0.5]

    def codes_of(self, levels: Reals) -> Results:
        """Give the lowest byte that has each level."""
        order = np.argsort(self.values, kind="stable")
        return np.asarray(order[np.searchsorted(self.values[order], levels)].astype(np.uint8))

    @np.errstate(invalid="ignore")
    def rounded(self, quotients: Reals, rounding: str) -> Reals:
        """Round to levels. Integers go on beyond the ends, and the others stop there."""
        if self.is_integer:
            return np.asarray(_TO_INTEGERS[rounding](quotients))
        quotients = np.clip(quotients, self.lowest, self.highest)
        index = np.searchsorted(self.levels, quotients, "right") - 1
        below, above = self.levels[index], self.levels[np.minimum(index + 1, len(self.levels) - 1)]
        above = np.where(below == quotients, below, above)
        is_odd = (index - np.searchsorted(self.levels, 0)) & 1 == 1
        directions = {
            "even": is_odd,
            "away": quotients > 0,
            "toward-zero": quotients < 0,
            "up": np.True_,
            "down": np.False_,
        }
        goes_up = directions[rounding.removeprefix("nearest-")]
        if rounding.startswith("nearest"):
            middle = (below + above) / 2
            goes_up = (quotients > middle) | ((quotients == middle) & goes_up)
        return np.where(np.isnan(quotients), np.nan, np.where(goes_up, above, below))


@cache
def codebook(fmt: Format) -> Codebook:
    return Codebook(fmt)
