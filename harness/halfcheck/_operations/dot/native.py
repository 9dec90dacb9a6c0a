"""The C in `c/`: it makes cases, simulates models, and judges by the bound."""

from enum import IntEnum, StrEnum
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._build.libraries import declared, including, load
from halfcheck._core.arrays import Mask, is_nan
from halfcheck._core.claim_values import RealRanges
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.model import Adder, Exponents, Model, Overflow, Zero, program
from halfcheck._operations.dot.orders import Order
from halfcheck._operations.dot.shape import Codes, Rows, Shape
from halfcheck._oracle.environment import Environment


class ByBound(IntEnum):
    RIGHT = 0
    LOOSE = 1  # It is within a bound that is so wide that the case does not count as checked.
    FREE = 2  # some order overflows, so any result is allowed
    TOO_FAR = 3
    NAN = 4
    INFINITE = 5
    WRONG_SPECIAL = 6  # NaN or infinity is expected


JUDGED = np.dtype([("outcome", "i4"), ("terms", "i4"), ("used", "f8"), ("relative", "f8")])
_ENUMS = Rounding, Overflow, Exponents, Zero, ByBound
_NUMBERS = {(kind, word): i for kind in _ENUMS for i, word in enumerate(kind)}
_FILES = "dot.h", "numbers.h", "cases.c", "simulate.c", "judge.c"
_building = Lock()


@cache
def _built() -> tuple[Any, Any]:
    files, enums = [Path(__file__).with_name("c") / name for name in _FILES], ""
    for kind in _ENUMS:
        names = ", ".join(f"{kind.__name__.upper()}_{word.name}" for word in kind)
        enums += f"enum {kind.__name__} {{ {names} }};\n"
    ffi = declared(enums + files[0].read_text())
    headers = "".join(f"#include <{name}.h>\n" for name in ("math", "stdint", "string"))
    return ffi, load(ffi, headers + enums + including(*files), ["-O2", "-ffp-contract=off"], files)


def library() -> tuple[Any, Any]:
    with _building:  # two threads would each get types of their own
        return _built()


def _call(name: str, shape: Shape, *arguments: Any) -> Any:
    ffi, compiled = library()
    passed = (
        ffi.cast("void *", ffi.from_buffer(each)) if isinstance(each, np.ndarray) else each
        for each in arguments
    )
    with Environment():
        return getattr(compiled, name)(_c_shape(shape), *passed)


def _c_format(fmt: FloatFormat) -> list[int]:
    nans = {"fnuz": fmt.sign_bit, "none": 0}
    nan = nans.get(fmt.specials, fmt.max_finite + 1 | fmt.quiet_bit)
    exponents = fmt.min_exponent, fmt.max_exponent
    return [fmt.fraction_bits, *exponents, fmt.sign_bit, fmt.max_finite, fmt.infinity or 0, nan]


@lru_cache(64)
def _c_shape(shape: Shape) -> Any:
    return library()[0].new("Shape *", [shape.length, *map(_c_format, shape[1:])])


@lru_cache(4096)
def _c_adder(adder: Adder) -> list[int]:
    return [_NUMBERS[type(each), each] if isinstance(each, StrEnum) else each for each in adder]


@lru_cache(512)
def _c_nodes(order: Order, length: int, rounds_before_c: bool) -> tuple[Any, int]:
    nodes = program(order, length, rounds_before_c)
    flat = [number for role, terms in nodes for number in (role, len(terms), *terms)]
    return library()[0].new("int32_t[]", flat), len(nodes)


class Machine:
    """A model, ready to run."""

    def __init__(self, model: Model, shape: Shape) -> None:
        self._shape = shape
        self._nodes = _c_nodes(model.order, shape.length, bool(model.before_c))  # kept alive
        adders, product = model.adders(shape), model.product_adder(shape)
        fields = [
            *(*self._nodes, list(map(_c_adder, adders))),
            *(bool(product), _c_adder(product or adders[0])),
            *(_NUMBERS[Exponents, model.exponents], _NUMBERS[Zero, model.zero]),
            *("operands" in model.flushes, "c" in model.flushes, model.nan),
        ]
        self._machine = library()[0].new("Machine *", fields)

    def results(self, rows: Rows) -> Codes:
        results = np.empty(len(rows), np.uint32)
        _call("simulate", self._shape, self._machine, len(rows), rows, results)
        return results

    def misses(self, rows: Rows, got: Codes, most: int) -> tuple[int, int]:
        """Their count, which stops beyond `most`, and how many rows were looked at."""
        seen = _call("count_misses", self._shape, self._machine, len(rows), rows, got, most)
        return seen.misses, seen.rows


def make_cases(
    shape: Shape, promise: Promise, ranges: RealRanges, seed: int, first: int, count: int
) -> Rows:
    """Their sums mostly lie in the range of both the accumulator and the result."""
    binding = {
        "seed": seed,
        "min_exponent": max(promise.min_exponent, shape.result.min_exponent),
        "max_exponent": min(promise.max_exponent, shape.result.max_exponent),
        "low": [low for low, _ in ranges],
        "high": [high for _, high in ranges],
        "ranges": len(ranges),
    }
    rows = np.empty((count, 2 * shape.length + 1), np.uint32)
    _call("make_cases", shape, library()[0].new("Recipe *", binding), first, count, rows)
    return rows


def judge(shape: Shape, promise: Promise, rows: Rows, got: Codes) -> NDArray[Any]:
    """One JUDGED for each case."""
    out = np.empty(len(rows), JUDGED)
    _call("judge", shape, library()[0].new("Promise *", list(promise)), len(rows), rows, got, out)
    return out


def beyond(shape: Shape, promise: Promise, rows: Rows, got: Codes) -> Mask:
    return np.asarray(judge(shape, promise, rows, got)["outcome"] > ByBound.FREE)


def differ(shape: Shape, got: Codes, expected: Codes, any_nan: bool) -> Mask:
    found: Mask = got != expected
    return (
        found & ~(is_nan(shape.result, got) & is_nan(shape.result, expected)) if any_nan else found
    )
