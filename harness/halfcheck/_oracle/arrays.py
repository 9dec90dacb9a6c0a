"""The oracle on arrays of cases."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._formats import Format
from halfcheck._ops import Op
from halfcheck._oracle.library import c_operation, c_rules, core, ffi
from halfcheck._rules import Rules

# Both hold uint64. NumPy's stubs take `words & 1` for signed, so that can't be said in the type.
Words = NDArray[np.integer[Any]]
Cases = Words  # one row of bit patterns for each operand, in sort order
Mask = NDArray[np.bool_]


@cache
def bits_type(fmt: Format) -> np.dtype[Any]:
    return np.dtype(f"<u{fmt.size}")


def words(array: NDArray[Any]) -> Any:
    """A C pointer to the values as 64-bit words."""
    return ffi.from_buffer("u64[]", np.ascontiguousarray(array, np.uint64))


def _call(name: str, op: Op, rules: Rules, cases: Cases, *rest: Any) -> None:
    getattr(core(), name)(c_operation(op), c_rules(rules), words(cases), cases.shape[1], *rest)


def compute(op: Op, rules: Rules, cases: Cases) -> tuple[Words, Mask]:
    """The results, and whether each is specified."""
    results, specified = np.empty(cases.shape[1], np.uint64), np.empty(cases.shape[1], np.bool_)
    _call("compute_all", op, rules, cases, words(results), ffi.from_buffer("_Bool[]", specified))
    return results, specified


def matches(op: Op, rules: Rules, cases: Cases, got: NDArray[Any]) -> Mask:
    """Whether the rules give each result, taking any NaN for a NaN."""
    agreed = np.empty(cases.shape[1], np.bool_)
    _call("match_all", op, rules, cases, words(got), ffi.from_buffer("_Bool[]", agreed))
    return agreed


def magnitudes(op: Op, rules: Rules, cases: Cases) -> Words:
    """Each result's magnitude before rounding, as a float64 pattern; 0 unless it is finite."""
    keys = np.empty(cases.shape[1], np.uint64)
    _call("measure_all", op, rules, cases, words(keys))
    return keys


def places(op: Op, cases: Cases) -> Words:
    """The part of the input space in which a tally counts each case."""
    found = np.empty(cases.shape[1], np.uint64)
    core().place_all(c_operation(op), words(cases), cases.shape[1], words(found))
    return found


def is_nan(fmt: Format, codes: NDArray[Any]) -> Mask:
    infinity, largest = getattr(fmt, "infinity", None), getattr(fmt, "max_finite", fmt.mask)
    if getattr(fmt, "specials", None) == "fnuz":
        return np.asarray(codes == fmt.sign_bit)
    return np.asarray((codes & (fmt.sign_bit - 1) > (infinity or largest)) & (codes <= fmt.mask))


def convert(source: Format, result: Format, codes: NDArray[Any], rounding: str) -> Words:
    op = Op("", "convert", source, 1, result)
    return compute(op, Rules(rounding), codes.astype(np.uint64)[None])[0]
