"""What the code says it does, and the exact behaviours that satisfy that."""

from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Literal

from halfcheck._errors import HalfcheckError
from halfcheck._formats import IntFormat, is_narrow
from halfcheck._ops import ARITHMETIC, Op
from halfcheck._rules import Rules

Rounding = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down", "odd"]
Overflow = Literal["default", "saturate", "any"]
Infinity = Literal["any", "keep", "saturate"]
Subnormals = Literal["keep", "flush"]
Nan = Literal["any", "quiet", "x86", "arm", "cuda", "canonical"]
MinMax = Literal["any", "minimum", "minimum-number", "fmin", "std", "second-operand", "propagate"]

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
    n_range: tuple[int, int] | None = None
    d_range: tuple[int, int] | None = None

    def stated(self) -> dict[str, str]:
        """The stated fields, spelled as on the command line."""
        values = {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}
        return {
            name: f"{value[0]}:{value[1]}" if isinstance(value, tuple) else value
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
        base = Rules(
            rounding=self.rounding or ("toward-zero" if op.to_integer else "nearest-even"),
            nan=self.nan if self.nan in ("arm", "cuda", "canonical") else "x86",
        )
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
        return [
            base._replace(infinity=i, flush_inputs=f[0], flush_results=f[1], unordered=u, tie=t)
            for i, f, (u, t) in product(infinities, flushes, orders)
        ]

    def numerators(self, fmt: IntFormat) -> tuple[int, int]:
        return _within(fmt, self.n_range, "--n-range")

    def divisors(self, fmt: IntFormat) -> list[tuple[int, int]]:
        """Inclusive ranges of bit patterns, ascending. Zero has no quotient, and is left out."""
        ranges = pattern_ranges(fmt, *_within(fmt, self.d_range, "--d-range"))
        return [(max(low, 1), high) for low, high in ranges if high]

    @property
    def takes_zero_divisor(self) -> bool:
        return self.d_range is not None and self.d_range[0] <= 0 <= self.d_range[1]


def pattern_ranges(fmt: IntFormat, low: int, high: int) -> list[tuple[int, int]]:
    """An inclusive range of values as ascending ranges of bit patterns."""
    pieces = [(max(low, 0), high), (low, min(high, -1))]
    return [(first & fmt.mask, last & fmt.mask) for first, last in pieces if first <= last]


def _within(fmt: IntFormat, claimed: tuple[int, int] | None, option: str) -> tuple[int, int]:
    low, high = claimed or (fmt.lowest, fmt.highest)
    if low > fmt.highest or high < fmt.lowest:
        raise HalfcheckError(f"{option} {low}:{high} holds no value of {fmt.name}")
    return max(low, fmt.lowest), min(high, fmt.highest)


def parse_range(text: str) -> tuple[int, int]:
    """Read LO:HI, inclusive, in decimal or 0x hexadecimal."""
    try:
        low, high = (int(end, 16 if "x" in end.lower() else 10) for end in text.split(":"))
    except ValueError:
        raise ValueError(f"{text!r} is not LO:HI, such as 0:2147483648 or 1:0xffff") from None
    if low > high:
        raise ValueError(f"{text!r} is empty: LO is above HI")
    return low, high
