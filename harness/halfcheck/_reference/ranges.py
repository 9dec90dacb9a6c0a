"""The whole answer of a conversion from float32, as a short list of ranges."""

from collections.abc import Iterator
from typing import NamedTuple

from halfcheck._formats import F32, FloatFormat
from halfcheck._ops import Op
from halfcheck._reference.numbers import Number, decode, encode
from halfcheck._reference.operations import compute
from halfcheck._rules import Rules


class Range(NamedTuple):
    first: int
    last: int
    bits: int
    specified: bool


def ranges(op: Op, rules: Rules) -> list[Range]:
    """Ascending ranges of equal result that cover all 2**32 inputs."""
    assert op.source == F32 and isinstance(op.result, FloatFormat)
    magnitudes = {edge + step for edge in _edges(op.result) for step in (0, 1)}
    starts = sorted(sign + m for sign in (0, F32.sign_bit) for m in magnitudes)
    found: list[Range] = []
    for first, following in zip(starts, [*starts[1:], 1 << 32], strict=True):
        bits, _, specified = compute(op, [first], rules)
        if found and found[-1][2:] == (bits, specified):
            first = found.pop().first
        found.append(Range(first, following - 1, bits, specified))
    return found


def _edges(fmt: FloatFormat) -> Iterator[int]:
    """float32 magnitudes at which, or just after which, the result can change."""
    smallest = decode(fmt, 1)
    for code in range(fmt.max_finite + 1):
        binade = max(code >> fmt.fraction_bits, 1) - 1
        units = code - (binade << fmt.fraction_bits)
        # Three quarters is where tininess after rounding changes, below the smallest normal.
        for quarters in (0, 2, 3, 4) if code == fmt.min_normal - 1 else (0, 2, 4):
            top = smallest.top * (4 * units + quarters) << binade
            yield encode(F32, Number(False, top, 4 * smallest.bottom), Rules()).bits
    yield F32.min_normal
    payload_step = 1 << (F32.fraction_bits - fmt.fraction_bits)
    yield from range(F32.max_finite + 1, F32.sign_bit, payload_step)
