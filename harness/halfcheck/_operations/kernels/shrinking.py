"""Simpler calls than a failing one: smaller shapes first, and then plainer values."""

from collections.abc import Iterator

import numpy as np

from halfcheck._core.arrays import Results
from halfcheck._core.batch import Batch
from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.ops import resized, sizes_of
from halfcheck._operations.floats.reals import codes_of, values_of
from halfcheck._operations.kernels.formula import Kernel
from halfcheck._operations.kernels.shapes import Supported

_MOST_VALUES = 1 << 17  # Each try at a larger call takes too long.


def smaller(supported: Supported, case: Batch) -> list[Batch]:
    """Keep a stretch of one axis. Few lengths are tried, since a JIT compiles each."""
    sizes, found = sizes_of(case.operands), []
    for name, size in sizes.items():
        if name in supported.ties:
            continue
        axes = [name, *(a for a, b in supported.ties.items() if b == name)]
        below = 1 << (size - 1).bit_length() >> 1  # This is the largest power of two below it.
        wanted = (1, 2, 3, size - below, below // 2 + 1, (size + 1) // 2, below + 1)
        lengths = {supported.near(name, each)[0] for each in wanted if each}
        for length in sorted(each for each in lengths if each < size):
            operands = resized(case.operands, sizes | dict.fromkeys(axes, length))
            for start in dict.fromkeys([0, size - length, (size - length) // 2]):
                kept = slice(start, start + length)
                arrays = (
                    array[:, *(kept if axis in axes else slice(None) for axis in operand.axes)]
                    for operand, array in zip(case.operands, case.arrays, strict=True)
                )
                found.append(Batch(operands, tuple(arrays)))
    return found


def _plainer_arrays(fmt: Format, codes: Results) -> Iterator[Results]:
    def constant(value: float) -> Results:
        return codes_of(fmt, np.full(codes.shape, value))

    zeros, values = constant(0), values_of(fmt, codes)
    yield from (zeros, constant(1))
    largest = int(np.argmax(np.where(np.isfinite(values), abs(values), 0)))
    yield constant(values.flat[largest])
    for kept in (largest, codes.size - 1):
        yield np.where(np.arange(codes.size).reshape(codes.shape) == kept, codes, zeros)
    yield codes_of(fmt, np.rint(values))
    if isinstance(fmt, FloatFormat):
        yield codes >> fmt.fraction_bits << fmt.fraction_bits


def _intricacy(fmt: Format, codes: Results) -> tuple[int, ...]:
    """Every step must lower this, so that shrinking ends."""
    values = values_of(fmt, codes)
    changes, fractions = np.diff(codes.ravel()), values != np.rint(values)
    beyond_zero_and_one = [values != 0, (values != 0) & (values != 1)]
    return tuple(int(np.count_nonzero(x)) for x in (changes, fractions, beyond_zero_and_one))


def plainer(kernel: Kernel, case: Batch) -> list[Batch]:
    found: list[Batch] = []
    if kernel.values(sizes_of(case.operands)) > _MOST_VALUES:
        return found
    for i, (operand, codes) in enumerate(zip(case.operands, case.arrays, strict=True)):
        before = _intricacy(operand.format, codes)
        for array in _plainer_arrays(operand.format, codes):
            if _intricacy(operand.format, array) < before:
                found.append(Batch(case.operands, (*case.arrays[:i], array, *case.arrays[i + 1 :])))
    return found
