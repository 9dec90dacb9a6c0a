"""Sweeping on a GPU, where the cases are made, run and counted.

Code of single values is inlined into the sweep's kernel. For array code, one kernel writes the
operands out, the code runs, and another kernel judges its results.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from halfcheck._core.arrays import operand_type
from halfcheck._core.batch import Batch
from halfcheck._core.counts import Counts
from halfcheck._core.function import Device, Function
from halfcheck._core.ops import Op
from halfcheck._core.random import Strata
from halfcheck._oracle.cases.parts import Block, Part, Scatter, cut
from halfcheck._oracle.cases.rows import PackedPairs
from halfcheck._oracle.job import Job, oracle_of
from halfcheck._oracle.judge import blank_memory, cells_in, read_memory
from halfcheck._oracle.rulebook import Rulebook

_ENOUGH_THREADS = 1 << 20
_ARRAY_CASES = 1 << 23  # This leaves room for a function's temporaries within a gigabyte.
Fields = dict[str, Any]  # These are the arguments of a kernel, by name.


@cache
def kernels_of(op: Op) -> dict[str, str]:
    """Name the kernels that sweep an operation, each with the function that it is made from."""
    op = op.element or op
    if not issubclass(op.spec_class, Rulebook) or op.input_bits <= 16:
        return {}
    return dict(oracle_of(op).kernels(op))


@cache
def _blank_counts(xp: Any) -> Any:
    return xp.asarray(blank_memory())


def start_counting(device: Device, job: Job) -> Fields:
    """Return the fields that every launch of one sweep shares."""
    oracle, xp = oracle_of(job.op), device.xp
    job_bytes = np.frombuffer(oracle.ffi.buffer(oracle.c_job(job)), np.uint8)
    return {"job": xp.asarray(job_bytes), "counts": _blank_counts(xp).copy(), "seed": job.seed}


def read_counts(shared: Fields) -> Counts:
    return read_memory(shared["counts"], np.flatnonzero(cells_in(shared["counts"])[:, 0].get()))


def can_sweep(function: Function, part: Part) -> bool:
    kernel = "block" if isinstance(part, Block) else "scatter"
    return bool(function.device) and kernel in kernels_of(function.op)


def sweep(job: Job, part: Part, function: Function) -> Counts:
    assert function.device
    with function.watched():
        shared = start_counting(function.device, job)
        if isinstance(part, Block) and (table := oracle_of(job.op).row_table(job)) is not None:
            shared["table"] = function.xp.asarray(table)
        wrong_rows = sum(_sweep_piece(function, each, shared) for each in _pieces(function, part))
        counts = read_counts(shared)
    if isinstance(part, Block) and part.rows and part.whole_rows and job.op.held:
        counts.groups, counts.wrong_groups = part.rows.count, wrong_rows
    return counts


def _pieces(function: Function, part: Part) -> list[Part]:
    if not function.convention:
        return [part]
    return cut(part, _ARRAY_CASES, keeps_rows=True)


def _sweep_piece(function: Function, part: Part, shared: Fields) -> int:
    """Sweep one piece, and return how many values of a held operand had a wrong result."""
    strata = part.strata if isinstance(part, Scatter) else part.rows or Strata(0, 1)
    if isinstance(strata, PackedPairs):
        assert isinstance(part, Block)
        return sum(_sweep_piece(function, replace(part, rows=run), shared) for run in strata.runs())
    fields: Fields = shared | {
        "first": strata.first,
        "count": strata.count,
        "stride": strata.stride,
    }
    if isinstance(part, Scatter):
        each = min(max(strata.count // _ENOUGH_THREADS, 1), 2048)
        threads = -(-strata.count // each)
        _launch(function, "scatter", threads, part.size, fields | {"per_thread": each})
        return 0
    if function.op.held:
        fields["wrong_rows"] = function.xp.zeros(strata.count, np.uint8)
    # The slowest thread ends a launch, and one with a row of special values is very slow.
    each = 256 if part.size < 1 << 30 else 1024 if part.rows and part.size < 1 << 34 else 4096
    for first, count in part.spans:
        threads = strata.count * -(-(first % each + count) // each)
        span = {"span_first": first, "span_count": count, "per_thread": each}
        _launch(function, "block", threads, strata.count * count, fields | span)
    return int(fields["wrong_rows"].get().sum()) if function.op.held else 0


def _launch(function: Function, kernel: str, threads: int, cases: int, fields: Fields) -> None:
    op, device = function.op, function.device
    assert device
    if function.convention:
        operands = device.xp.empty((op.arity, cases), operand_type(op))
        fields = fields | {"operands": operands, "length": cases}
        device.launch(f"{kernel}_operands", threads, fields)
        fields["results"] = function.call_padded(Batch.of_words(op.inputs, operands)).arrays[0]
    device.launch(kernel, threads, fields)
