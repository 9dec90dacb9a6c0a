"""Cases and results in bulk, as NumPy arrays of bit patterns."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.formats import FloatFormat, Format, IntFormat
from halfcheck._core.ops import Op

# Both hold uint64. NumPy's stubs take `words & 1` for signed, so that can't be said in the type.
Words = NDArray[np.integer[Any]]
Cases = Words  # Each column is a case, with its operands in sort order.
Results = NDArray[Any]  # They are in the unsigned type of the result's size.
Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]
Indices = NDArray[np.intp]


@cache
def bits_type(fmt: Format) -> np.dtype[Any]:
    return np.dtype(f"<u{fmt.size}")


def operand_type(op: Op) -> np.dtype[Any]:
    """The narrowest that holds each of the operands."""
    return np.dtype(f"<u{max(operand.format.size for operand in op.inputs)}")


def is_nan(fmt: Format, codes: NDArray[Any]) -> Mask:
    if isinstance(fmt, IntFormat):
        return np.zeros(codes.shape, np.bool_)
    if fmt.specials == "fnuz":
        return np.asarray(codes == fmt.sign_bit)
    beyond = codes & (fmt.sign_bit - 1) > (fmt.infinity or fmt.max_finite)
    return np.asarray(beyond & (codes <= fmt.mask))


def is_within(codes: Words, ranges: list[tuple[int, int]]) -> Mask:
    inside = np.zeros(len(codes), np.bool_)
    for low, high in ranges:
        inside |= (codes >= low) & (codes <= high)
    return inside


def pack(op: Op, cases: Cases | list[Words]) -> Words:
    """Each case as one word, with its operands from the top down, so that they sort alike."""
    packed: Words = np.zeros((), np.uint64)
    for operand, row in zip(op.sorted_inputs, cases, strict=True):
        packed = packed << operand.format.bits % 64 | row & operand.format.mask
    return packed.ravel()


def unpack_leading(op: Op, majors: Words) -> list[Words]:
    """All the operands but the last, from the values that stand for rows."""
    if op.arity == 2:
        return [majors]
    middle = op.sorted_inputs[1].format
    return [majors >> middle.bits, majors & middle.mask]


def unpack(op: Op, packed: Words) -> Cases:
    cases, shift = np.empty((op.arity, len(packed)), np.uint64), op.input_bits
    for operand, row in zip(op.sorted_inputs, cases, strict=True):
        shift -= operand.format.bits
        np.bitwise_and(packed >> shift, operand.format.mask, out=row)
    return cases


def thinned(count: int, limit: int | None) -> Mask:
    """Choose at most `limit` of `count` cases, evenly spread."""
    if not limit or count <= limit:
        return np.ones(count, np.bool_)
    chosen = np.zeros(count, np.bool_)
    chosen[np.linspace(0, count - 1, limit).astype(np.intp)] = True
    return chosen


def some_of(mask: Mask, limit: int) -> Indices:
    """Pick at most `limit` of the indices where the mask is true, evenly spread."""
    chosen = np.flatnonzero(mask)
    return chosen[thinned(len(chosen), limit)]


@cache
def float32_values(fmt: FloatFormat) -> NDArray[np.float32]:
    """List the value of every code of a narrow format."""
    codes = np.arange(fmt.mask + 1)
    magnitude = codes % fmt.sign_bit
    exponent, fraction = np.divmod(magnitude, fmt.hidden_bit)
    significand = fraction + fmt.hidden_bit * (magnitude >= fmt.min_normal)
    values = np.ldexp(
        1.0 * significand, np.maximum(exponent - fmt.bias, fmt.min_exponent) - fmt.fraction_bits
    )
    values[magnitude > fmt.max_finite] = np.inf
    values[is_nan(fmt, codes)] = np.nan
    return np.asarray(np.copysign(values, np.where(codes >= fmt.sign_bit, -1, 1)), np.float32)
