"""Laying a batch of calls out in one piece of memory, and reading what the code did to it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import bits_type
from halfcheck._core.ops import Op
from halfcheck._targets.arrays.calls import (
    BOUNDARY,
    GUARD,
    POISON,
    Calls,
    Convention,
    Numbers,
    Returned,
    aligned_bytes,
)

# Makes the calls. A row of the table is a count, where each of three operands starts, and the
# results.
Run = Callable[[NDArray[np.uint8], Numbers], None]


def run_in_buffer(op: Op, shape: Convention, calls: Calls, run: Run) -> Returned:
    formats = [port.format for port in (*op.sorted_inputs, *op.outputs)]
    table, places, end = np.zeros((len(calls), 5), np.int64), [], 0
    table[:, 0] = calls.counts
    for i, fmt in enumerate(formats):
        offsets = calls.offsets[int(i == op.arity)]
        sizes = -(-(offsets + calls.counts * fmt.size + 2 * GUARD) // BOUNDARY) * BOUNDARY
        slots = end + np.cumsum(sizes) - sizes
        starts, end = slots + GUARD + offsets, end + int(sizes.sum())
        table[:, 4 if i == op.arity else 1 + i] = starts
        places.append((starts // fmt.size)[calls.call_of] + calls.index_of)

    # Only what holds each of two poisons afterwards was never written.
    buffer, results = aligned_bytes(end), []
    touched = np.zeros(end, np.bool_)
    for poison in (POISON, POISON ^ 0xFF)[: 1 + shape.writes]:
        buffer[:] = poison
        for fmt, place, row in zip(formats, places, calls.cases, strict=False):
            buffer.view(bits_type(fmt))[place] = row
        run(buffer, table)
        results.append(buffer.view(bits_type(op.result))[places[-1]])
        touched |= buffer != poison
    if not shape.writes:
        touched[:] = False
    written = touched.view(bits_type(op.result))
    unwritten = (written[places[-1]] == 0) & shape.writes
    written[places[-1]] = 0
    stray = np.flatnonzero(touched[slots[0] :]) + slots[0]
    call, spilled = np.searchsorted(slots, stray, "right") - 1, np.zeros((2, len(calls)), np.int64)
    np.maximum.at(spilled[0], call, starts[call] - stray)
    np.maximum.at(spilled[1], call, stray + 1 - (starts + calls.counts * op.result.size)[call])
    return Returned(results[0].astype(np.uint64), unwritten, spilled)
