"""What the code says it does. Each family turns that into the exact behaviours that satisfy it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Literal

from halfcheck._core.formats import IntFormat

RoundingClaim = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down", "odd"]
OverflowClaim = Literal["default", "saturate", "any"]
InfinityClaim = Literal["any", "keep", "saturate"]
SubnormalsClaim = Literal["keep", "flush"]
NanClaim = Literal["any", "quiet", "x86", "arm", "cuda", "canonical"]
MinMaxClaim = Literal[
    "any", "minimum", "minimum-number", "fmin", "std", "second-operand", "propagate"
]
Ranges = tuple[tuple[int, int], ...]  # inclusive, ascending and apart
MAX_RANGES = 8


@dataclass(frozen=True)
class Claim:
    """A field that is None was not stated, and takes its default."""

    rounding: RoundingClaim | None = None
    overflow: OverflowClaim | None = None
    infinity: InfinityClaim | None = None
    subnormals: SubnormalsClaim | None = None
    nan: NanClaim | None = None
    minmax: MinMaxClaim | None = None
    n_range: Ranges | None = None
    d_range: Ranges | None = None

    def stated(self) -> dict[str, str]:
        """The stated fields, spelled as on the command line."""
        values = {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}
        return {
            name: spelled(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if value is not None
        }

    def overridden_by(self, other: "Claim") -> "Claim":
        return replace(self, **{k: v for k, v in vars(other).items() if v is not None})


def claim_options(stated: Mapping[str, str]) -> str:
    pairs = ((name, value) for name, joined in stated.items() for value in joined.split("+"))
    return " ".join(f"--{name}{'=' if value[0] == '-' else ' '}{value}" for name, value in pairs)


def pattern_ranges(fmt: IntFormat, values: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Inclusive ranges of values as ascending ranges of bit patterns."""
    pieces = [p for low, high in values for p in ((max(low, 0), high), (low, min(high, -1)))]
    return sorted((first & fmt.mask, last & fmt.mask) for first, last in pieces if first <= last)


def spelled(ranges: Ranges) -> str:
    return "+".join(f"{low}:{high}" for low, high in ranges)


def parse_ranges(text: str) -> Ranges:
    """Read LO:HI, inclusive, in decimal or 0x hexadecimal; or several, with + between them."""
    joined: list[tuple[int, int]] = []
    for low, high in sorted(map(_parse_range, re.split(r"(?<=\w)\+", text))):
        if joined and low <= joined[-1][1] + 1:
            low, before = joined.pop()
            high = max(high, before)
        joined.append((low, high))
    if len(joined) > MAX_RANGES:
        raise ValueError(f"there are {len(joined)} separate ranges; the limit is {MAX_RANGES}")
    return tuple(joined)


def _parse_range(text: str) -> tuple[int, int]:
    try:
        low, high = (int(end, 16 if "x" in end.lower() else 10) for end in text.split(":"))
    except ValueError:
        raise ValueError(f"{text!r} is not LO:HI, such as 0:2147483648 or 1:0xffff") from None
    if low > high:
        raise ValueError(f"{text!r} is empty: LO is above HI")
    return low, high
