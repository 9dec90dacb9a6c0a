"""Launching the kernels of `glue/kernels.cuh`. This runs in the one worker that holds the GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Block, Part, Scatter
from halfcheck._cases.random import Strata
from halfcheck._cases.rows import PackedPairs
from halfcheck._core.arrays import Results, bits_type
from halfcheck._core.ops import Op
from halfcheck._core.tally import Counts
from halfcheck._oracle import Job
from halfcheck._oracle.judge import blank_memory, cells_in, read_memory
from halfcheck._targets.arrays.calls import Convention
from halfcheck._targets.backend import CrashError, DeviceEvaluator, GpuError
from halfcheck._targets.cuda.linking import linked

THREADS = 256
_ENOUGH_THREADS = 1 << 20
_POINTERS = (
    *("job", "tally", "table"),  # the last is the oracle's row_table
    "wrong_rows",  # a flag for each value of a held operand
    *("operands", "results"),  # for arrays: `length` values of each operand, and of the result
)
_NUMBERS = (
    *("first", "count", "stride", "seed"),  # the strata of a Scatter, or of a Block's rows
    *("span_first", "span_count", "length", "per_thread", "lane_bits"),
)
_LAUNCH = np.dtype([(name, np.uint64) for name in (*_POINTERS, *_NUMBERS)])
LAUNCH_STRUCT = f"struct Launch {{ void *{', *'.join(_POINTERS)}; u64 {', '.join(_NUMBERS)}; }};\n"


def sweeps(op: Op) -> dict[str, str]:
    """The kernels that an operation needs, for a Scatter and for a Block."""
    return op.family.oracle.kernels(op) if op.input_bits > 16 and not op.is_reduction else {}


@cache
def _cupy() -> Any:
    import cupy

    return cupy


@cache
def _module(path: str) -> Any:
    """Link the relocatable cubin, and load it."""
    cuda, cubin = _cupy().cuda, Path(path).read_bytes()
    _blank_tally()  # makes the context
    module = cuda.Module()
    module.load(linked(cuda, cubin))
    return module


@cache
def _blank_tally() -> Any:
    return _cupy().asarray(blank_memory())


@contextmanager
def faults_as_crashes() -> Iterator[None]:
    """After a fault the context is lost, so the worker must go too."""
    cuda = _cupy().cuda
    try:
        yield
    except (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError, CrashError) as error:
        kind = GpuError if "cuda" in str(error).lower() else CrashError
        raise kind(str(error)) from None


class Kernels(DeviceEvaluator):
    """Code of single values, which is inlined into the sweeps."""

    block = 1 << 22

    def __init__(self, op: Op, path: str, entry: str, shape: Convention | None) -> None:
        super().__init__(op, shape)
        self._entry, self.xp, self._module = entry, _cupy(), _module(path)

    def launch(self, kernel: str, threads: int, fields: dict[str, Any]) -> None:
        launch = np.zeros(1, _LAUNCH)
        for name, value in fields.items():
            launch[name] = value if isinstance(value, int) else value.data.ptr
        function = self._module.get_function(f"hc_{kernel}_{self._entry}")
        function((-(-threads // THREADS),), (THREADS,), (launch,))

    def evaluate(self, cases: NDArray[Any]) -> Results:
        with faults_as_crashes():
            return np.asarray(self._run(self.xp.asarray(np.ascontiguousarray(cases))).get())

    def _run(self, cases: Any) -> Any:
        count = cases.shape[1]
        results = self.xp.empty(count, bits_type(self.op.result))
        operands = cases.astype(np.uint64, copy=False)
        self.launch("list", count, {"operands": operands, "results": results, "length": count})
        return results

    def start_tally(self, job: Job) -> dict[str, Any]:
        """The fields that every launch of one sweep shares."""
        oracle = self.op.family.oracle
        job_bytes = np.frombuffer(oracle.ffi.buffer(oracle.c_job(job)), np.uint8)
        return {"job": self.xp.asarray(job_bytes), "tally": _blank_tally().copy(), "seed": job.seed}

    def read_tally(self, shared: dict[str, Any]) -> Counts:
        return read_memory(shared["tally"], np.flatnonzero(cells_in(shared["tally"])[:, 0].get()))

    def sweep(self, job: Job, part: Part) -> Counts | None:
        if ("block" if isinstance(part, Block) else "scatter") not in sweeps(self.op):
            return None
        with faults_as_crashes():
            shared, oracle = self.start_tally(job), self.op.family.oracle
            if isinstance(part, Block) and (table := oracle.row_table(job)) is not None:
                shared["table"] = self.xp.asarray(table)
            wrong_rows = sum(self._sweep_piece(piece, shared) for piece in self._pieces(part))
            tally = self.read_tally(shared)
        if isinstance(part, Block) and part.rows and part.whole_rows and self.op.held:
            tally.groups, tally.wrong_groups = part.rows.count, wrong_rows
        return tally

    def _pieces(self, part: Part) -> list[Part]:
        return [part]

    def _sweep_piece(self, part: Part, shared: dict[str, Any]) -> int:
        """Returns how many of its rows are wrong groups."""
        strata = part.strata if isinstance(part, Scatter) else part.rows or Strata(0, 1)
        if isinstance(strata, PackedPairs):
            assert isinstance(part, Block)
            return sum(self._sweep_piece(replace(part, rows=run), shared) for run in strata.runs())
        fields: dict[str, Any] = shared | {
            "first": strata.first,
            "count": strata.count,
            "stride": strata.stride,
        }
        if isinstance(part, Scatter):
            each = min(max(strata.count // _ENOUGH_THREADS, 1), 2048)
            self._sweep(
                "scatter", -(-strata.count // each), part.size, fields | {"per_thread": each}
            )
            return 0
        if self.op.held:
            fields["wrong_rows"] = self.xp.zeros(strata.count, np.uint8)
        # The slowest thread ends a launch, and one with a row of special values is very slow.
        each = 256 if part.size < 1 << 30 else 1024 if part.rows and part.size < 1 << 34 else 4096
        for first, count in part.spans:
            threads = strata.count * -(-(first % each + count) // each)
            span = {"span_first": first, "span_count": count, "per_thread": each}
            self._sweep("block", threads, strata.count * count, fields | span)
        return int(fields["wrong_rows"].get().sum()) if self.op.held else 0

    def _sweep(self, kernel: str, threads: int, cases: int, fields: dict[str, Any]) -> None:
        self.launch(kernel, threads, fields)
