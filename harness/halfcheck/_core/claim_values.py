"""Reading the values of claim options from text: ranges, numbers and parameters."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Ranges = tuple[tuple[int, int], ...]  # inclusive, ascending and apart
RealRanges = tuple[tuple[float, float], ...]
MAX_RANGES = 8
MAX_LENGTHS = 32
MAX_SIZES = 64
_MAX_PARAMETERS_TEXT = 1 << 16
N = TypeVar("N", int, float)


def spelled(ranges: RealRanges) -> str:
    return "+".join(f"{low!r}:{high!r}".replace("+", "") for low, high in ranges)


def parse_ranges(text: str) -> Ranges:
    """Read LO:HI, inclusive, in decimal or 0x hexadecimal; or several, with + between them."""
    pieces = re.split(r"(?<=\w)\+", text)
    return _joined([_parse_range(p, _integer, "0:2147483648 or 1:0xffff") for p in pieces], 1)


def parse_real_ranges(text: str) -> RealRanges:
    pieces = re.split(r"(?<=[\w.])(?<![eEpP])\+", text)
    return _joined([_parse_range(piece, _real, "-448:448 or 1e-3:inf") for piece in pieces], 0)


def number_from(low: str, high: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError, OverflowError):
            if float(low) <= (value := _real(text)) <= float(high):
                return value
        raise ValueError(f"{text!r} is not a number from {low} to {high}")

    return read


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.strip().removeprefix("-").isdecimal() and least <= int(text) <= most):
            raise ValueError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return read


def lengths_up_to(most: int) -> Callable[[str], int | tuple[int, ...]]:
    def read(text: str) -> int | tuple[int, ...]:
        first, *others = sorted(set(map(whole_number(1, most), text.split("+"))))
        if len(others) >= MAX_LENGTHS:
            raise ValueError(f"there are {len(others) + 1} lengths; the limit is {MAX_LENGTHS}")
        return (first, *others) if others else first

    return read


def some_of(choices: tuple[str, ...]) -> Callable[[str], tuple[str, ...]]:
    def read(text: str) -> tuple[str, ...]:
        chosen = sorted({word.strip() for word in text.split("+")} - {""})
        if unknown := [word for word in chosen if word not in choices]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return tuple(chosen)

    return read


def parse_shapes(text: str) -> tuple[str, ...]:
    """Read NAME=VALUES, or several with + between them, and give each name one such text."""
    rules: dict[str, list[str]] = {}
    for item in re.split(r"[+,;](?=[A-Za-z]\w*=)", re.sub(r"[][\s'\"]", "", text)):
        values = r"\d{1,9}(?::\d{1,9}){0,2}"
        if not (
            found := re.fullmatch(rf"([a-z]\w*)=([a-z]\w*|{values}(?:,{values})*)", item, re.A)
        ):
            raise ValueError(
                f"{item[:40]!r} is not NAME=VALUES in lower case, such as d=64,128 or n=8:8192:8"
            )
        rules.setdefault(found[1], []).extend(found[2].split(","))
    shapes = tuple(f"{name}={','.join(dict.fromkeys(own))}" for name, own in sorted(rules.items()))
    size_rules(shapes)
    return shapes


def size_rules(shapes: tuple[str, ...]) -> dict[str, list[range] | str]:
    """For each name, give its values, or the name of another size that it always equals."""
    rules: dict[str, list[range] | str] = {}
    for name, _, values in (each.partition("=") for each in shapes):
        if values.isidentifier() and values != name:
            rules[name] = values
        elif re.search("[a-z]", values) or values.count(",") >= MAX_SIZES:
            raise ValueError(f"{name} takes up to {MAX_SIZES} values or ranges, or one other name")
        else:
            rules[name] = list(map(_sizes, values.split(",")))
    if any(isinstance(rules.get(rule), str) for rule in rules.values() if isinstance(rule, str)):
        raise ValueError("tie equal sizes to one name, as in m=n and k=n")
    return rules


def _sizes(text: str) -> range:
    first, *rest = map(int, text.split(":"))
    last, step = [*rest, first][0], [*rest[1:], 1][0]
    if not (0 < first <= last and step):
        raise ValueError(f"{text!r} holds no size; a range is FIRST:LAST:STEP, from 1 up")
    return range(first, last + 1, step)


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


def sorted_parameters(text: str) -> str:
    return ",".join(f"{name}={value}" for name, value in sorted(parse_parameters(text).items()))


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
