"""What the code says it does. Each family turns that into the exact behaviours that satisfy it."""

import json
import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Literal, TypeVar

from halfcheck._core.formats import IntFormat
from halfcheck._errors import HalfcheckError

FixedRounding = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down", "odd"]
RoundingClaim = Literal[FixedRounding, "stochastic", "dynamic"]
OverflowClaim = Literal["default", "saturate", "infinity", "any"]
IntegerOverflowClaim = Literal["unspecified", "saturate"]
InfinityClaim = Literal["any", "keep", "saturate"]
SubnormalsClaim = Literal["keep", "flush"]
NanClaim = Literal["any", "quiet", "x86", "arm", "cuda", "canonical"]
MinMaxClaim = Literal[
    "any", "minimum", "minimum-number", "fmin", "std", "second-operand", "propagate"
]
ScaleRuleClaim = Literal["any", "floor", "ceil", "rceil", "even"]
BlockNanClaim = Literal["any", "propagate", "scale"]
TininessClaim = Literal["after", "before", "any"]
IntegerInexactClaim = Literal["no", "yes", "any"]
AccumulatorClaim = Literal["f32", "f16", "bf16", "f64"]
Ranges = tuple[tuple[int, int], ...]  # inclusive, ascending and apart
RealRanges = tuple[tuple[float, float], ...]
MAX_RANGES = 8
MAX_LENGTH = 4096
_MAX_PARAMETERS_TEXT = 1 << 16
N = TypeVar("N", int, float)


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
    x_range: RealRanges | None = None
    integer_overflow: IntegerOverflowClaim | None = None
    scale_rule: ScaleRuleClaim | None = None
    block_nan: BlockNanClaim | None = None
    tensor_scale: float | None = None
    ulp: float | None = None
    abs_error: float | None = None
    random_bits: int | None = None
    length: int | None = None
    accumulator: AccumulatorClaim | None = None
    parameters: str | None = None  # NAME=VALUE, sorted, with commas between them
    flags: bool | None = None
    tininess: TininessClaim | None = None
    integer_inexact: IntegerInexactClaim | None = None

    @property
    def is_stochastic(self) -> bool:
        return self.rounding == "stochastic" or self.random_bits is not None

    @property
    def restates(self) -> bool:
        """Whether some operation takes other operands under it."""
        return self.is_stochastic or self.length is not None

    def stated(self) -> dict[str, str]:
        """The stated fields, spelled as on the command line."""
        values = {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}
        return {
            name: _spelled_value(value)
            for name, value in values.items()
            if value is not None and value is not False
        }

    def fixed(self, what: str) -> "Claim":
        """For what holds one result for each case."""
        if self.rounding == "dynamic":
            raise HalfcheckError(f"{what} needs one rounding, so name it in place of dynamic")
        return self

    def overridden_by(self, other: "Claim") -> "Claim":
        return replace(self, **{k: v for k, v in vars(other).items() if v is not None})


def _spelled_value(value: object) -> str:
    if isinstance(value, tuple):
        return spelled(value)
    return value if isinstance(value, str) else str(value).replace("+", "").lower()


def claim_options(stated: Mapping[str, str]) -> str:
    """The stated claim as it is typed on the command line."""
    words = []
    for name, joined in stated.items():
        for value in joined.split("+") if name.endswith("-range") else [joined]:
            if name == "flags":
                words.append("--flags")
            elif value.startswith("-"):  # After a space, it would be taken for an option.
                words.append(f"--{name}={shlex.quote(value)}")
            else:
                words.append(f"--{name} {shlex.quote(value)}")
    return " ".join(words)


def pattern_ranges(fmt: IntFormat, values: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Inclusive ranges of values as ascending ranges of bit patterns."""
    pieces = [p for low, high in values for p in ((max(low, 0), high), (low, min(high, -1)))]
    return sorted((first & fmt.mask, last & fmt.mask) for first, last in pieces if first <= last)


def spelled(ranges: RealRanges) -> str:
    return "+".join(f"{low!r}:{high!r}".replace("+", "") for low, high in ranges)


def parse_ranges(text: str) -> Ranges:
    """Read LO:HI, inclusive, in decimal or 0x hexadecimal; or several, with + between them."""
    pieces = re.split(r"(?<=\w)\+", text)
    return _joined([_parse_range(p, _integer, "0:2147483648 or 1:0xffff") for p in pieces], 1)


def parse_real_ranges(text: str) -> RealRanges:
    pieces = re.split(r"(?<=[\w.])(?<![eEpP])\+", text)
    return _joined([_parse_range(piece, _real, "-448:448 or 1e-3:inf") for piece in pieces], 0)


def _number_from(low: str, high: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError, OverflowError):
            if float(low) <= (value := _real(text)) <= float(high):
                return value
        raise ValueError(f"{text!r} is not a number from {low} to {high}")

    return read


def _count_up_to(most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.strip().isdecimal() and 1 <= int(text) <= most):
            raise ValueError(f"{text!r} is not a whole number from 1 to {most}")
        return int(text)

    return read


def parse_parameters(text: str) -> dict[str, str]:
    """NAME=VALUE with commas between them; or as a report has them, in words or in JSON."""
    if len(text) > _MAX_PARAMETERS_TEXT:
        raise ValueError(f"parameters may have at most {_MAX_PARAMETERS_TEXT:,} characters")
    text = text.rpartition("Inferred:")[2].strip().removesuffix(".")
    if text.startswith("{") and not re.search(r"[\[{]", text[1:]):
        text = ",".join(f"{name}={value}" for name, value in json.loads(text).items())
    found: dict[str, str] = {}
    text = re.sub(r"\([^,]*", lambda tree: "".join(tree[0].split()), text)  # it may be wrapped
    for item in text.removesuffix(",").split(","):
        if not (pair := re.fullmatch(r"([\w-]+)(?:\s*=\s*|\s+)([\w().+-]+)", item.strip())):
            raise ValueError(f"{item.strip()[:40]!r} is not NAME=VALUE, such as block=16")
        if found.setdefault(name := pair[1].replace("_", "-"), pair[2]) != pair[2]:
            raise ValueError(f"{name} is given twice")
    return found


def _parameters(text: str) -> str:
    return ",".join(f"{name}={value}" for name, value in sorted(parse_parameters(text).items()))


# The fields of a claim that are no choice of words, and how each is read.
RANGE_READERS = {"n_range": parse_ranges, "d_range": parse_ranges, "x_range": parse_real_ranges}
READERS: dict[str, Callable[[str], object]] = {
    **RANGE_READERS,
    "tensor_scale": _number_from("1e-30", "1e30"),
    "ulp": _number_from("0.5", "1e100"),
    "abs_error": _number_from("0", "1e100"),
    "random_bits": _count_up_to(32),
    "length": _count_up_to(MAX_LENGTH),
    "parameters": _parameters,
}


def _integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def _real(text: str) -> float:
    if "x" in text.lower() and "p" not in text.lower():
        raise ValueError("it could be a value or a bit pattern")
    if math.isnan(value := float.fromhex(text) if "x" in text.lower() else float(text)):
        raise ValueError("NaN is no bound")
    return value + 0.0  # one spelling for both zeros


def _parse_range(text: str, read: Callable[[str], N], example: str) -> tuple[N, N]:
    try:
        low, high = map(read, text.split(":"))
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not LO:HI, such as {example}") from None
    if low > high:
        raise ValueError(f"{text!r} is empty: LO is above HI")
    return low, high


def _joined(ranges: list[tuple[N, N]], step: int) -> tuple[tuple[N, N], ...]:
    joined: list[tuple[N, N]] = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + step:
            low, before = joined.pop()
            high = max(high, before)
        joined.append((low, high))
    if len(joined) > MAX_RANGES:
        raise ValueError(f"there are {len(joined)} separate ranges; the limit is {MAX_RANGES}")
    return tuple(joined)
