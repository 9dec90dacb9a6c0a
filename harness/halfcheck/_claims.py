"""What the code says it does, and the exact behaviours that satisfy that."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Literal

from halfcheck._errors import HalfcheckError
from halfcheck._formats import BF16, F32, F64, IntFormat, is_narrow
from halfcheck._ops import ARITHMETIC, Op
from halfcheck._rules import Rules

Rounding = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down", "odd"]
Overflow = Literal["default", "saturate", "any"]
Infinity = Literal["any", "keep", "saturate"]
Subnormals = Literal["keep", "flush"]
Nan = Literal["any", "quiet", "x86", "arm", "cuda", "canonical"]
MinMax = Literal["any", "minimum", "minimum-number", "fmin", "std", "second-operand", "propagate"]
Ranges = tuple[tuple[int, int], ...]  # inclusive, ascending and apart
MAX_RANGES = 8

# Each definition of min and max, as its (unordered, tie) rules. Stricter ones come first.
MINMAX: dict[str, list[tuple[str, str]]] = {
    "minimum": [("propagate", "ordered")],
    "minimum-number": [("ignore", "ordered")],
    "std": [("first", "first")],
    "second-operand": [("second", "second")],
    "fmin": [("ignore", "either"), ("ignore-quiet", "either")],
    "propagate": [("propagate", "either")],
}


@dataclass(frozen=True)
class Claim:
    """A field that is None was not stated, and takes its default."""

    rounding: Rounding | None = None
    overflow: Overflow | None = None
    infinity: Infinity | None = None
    subnormals: Subnormals | None = None
    nan: Nan | None = None
    minmax: MinMax | None = None
    n_range: Ranges | None = None
    d_range: Ranges | None = None

    def stated(self) -> dict[str, str]:
        """The stated fields, spelled as on the command line."""
        values = {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}
        return {
            name: _spelled(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if value is not None
        }

    def overridden_by(self, other: "Claim") -> "Claim":
        return replace(self, **{k: v for k, v in vars(other).items() if v is not None})

    def behaviours(self, op: Op) -> list[Rules]:
        """The behaviours that satisfy the claim; code must follow one of them on every input.

        The first is the one that vectors are written with.
        """
        if self.overflow == "any":
            choices: tuple[Overflow, ...] = ("default", "saturate")
            return [rules for c in choices for rules in replace(self, overflow=c).behaviours(op)]
        base = Rules(self.rounding or ("toward-zero" if op.to_integer else "nearest-even"))
        if op.is_division:
            return [Rules()]
        rounds = is_narrow(op.result) and (op.kind == "convert" or op.kind in ARITHMETIC)
        infinities = ["keep"]
        if rounds and self.overflow == "saturate":
            base = base._replace(overflow="saturate")
            infinities = ["saturate", "keep"]
        elif self.overflow == "saturate" and is_narrow(op.result):
            infinities = ["keep", "saturate"]  # neg, abs, min and max may go through a conversion
        if rounds and self.infinity not in (None, "any"):
            infinities = [str(self.infinity)]
        flushes = [(False, "never")]
        if self.subnormals == "flush":
            results = ["rounded", "exact", "unbounded"] if rounds else ["never"]
            flushes = list(product([True, False], results))
        orders = [(base.unordered, base.tie)]
        if op.is_minmax:
            names = MINMAX if self.minmax in (None, "any") else [str(self.minmax)]
            orders = [order for name in names for order in MINMAX[name]]
        ways = [
            base._replace(infinity=i, flush_inputs=f[0], flush_results=f[1], unordered=u, tie=t)
            for i, f, (u, t) in product(infinities, flushes, orders)
        ]
        return [rules._replace(nan=nan) for nan in self.nan_rules(op) for rules in ways]

    def nan_rules(self, op: Op) -> list[str]:
        """What the hardware or the library that the claim is named after does in this operation.

        The plain rule of that name stays admitted, and comes last.
        """
        if self.nan not in ("arm", "cuda", "canonical"):
            return ["x86"]
        real = []
        if self.nan == "canonical" and op.kind in ("neg", "abs"):
            real = ["x86"]  # only the sign changes
        elif self.nan == "canonical" and op.result.name == "e5m2":
            real = ["cuda"]  # RISC-V's is 0x7f, and Arm's 0x7e
        elif self.nan == "cuda" and op.kind == "convert":
            real += ["shifted"] * (op.source == BF16 and op.result == F32)
            real += ["x86"] * (op.source == F64 or (op.source, op.result) == (BF16, F64))
            real += ["cuda-cast"] * (op.result == F64 or op.result.name == "e4m3fn")
        return [*real, self.nan]

    def numerators(self, fmt: IntFormat) -> Ranges:
        return _within(fmt, self.n_range, "--n-range")

    def divisors(self, fmt: IntFormat) -> list[tuple[int, int]]:
        """Inclusive ranges of bit patterns, ascending. Zero has no quotient, and is left out."""
        ranges = pattern_ranges(fmt, _within(fmt, self.d_range, "--d-range"))
        return [(max(low, 1), high) for low, high in ranges if high]

    @property
    def takes_zero_divisor(self) -> bool:
        return any(low <= 0 <= high for low, high in self.d_range or ())


def pattern_ranges(fmt: IntFormat, values: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Inclusive ranges of values as ascending ranges of bit patterns."""
    pieces = [p for low, high in values for p in ((max(low, 0), high), (low, min(high, -1)))]
    return sorted((first & fmt.mask, last & fmt.mask) for first, last in pieces if first <= last)


def _within(fmt: IntFormat, claimed: Ranges | None, option: str) -> Ranges:
    ranges = claimed or ((fmt.lowest, fmt.highest),)
    cut = [(max(low, fmt.lowest), min(high, fmt.highest)) for low, high in ranges]
    if not any(low <= high for low, high in cut):
        raise HalfcheckError(f"{option} {_spelled(ranges)} holds no value of {fmt.name}")
    return tuple((low, high) for low, high in cut if low <= high)


def _spelled(ranges: Ranges) -> str:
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
