"""The two sweeps. Their blocks are made and judged in C, or on the device."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words, is_within
from halfcheck._core.batch import Batch
from halfcheck._core.counts import Counts
from halfcheck._core.formats import FloatFormat
from halfcheck._core.function import Function
from halfcheck._core.ops import Op
from halfcheck._core.random import Strata
from halfcheck._operations.quantize.elements import WHOLE
from halfcheck._operations.quantize.formats import SOURCES, block_of
from halfcheck._oracle.cases.parts import Block
from halfcheck._oracle.device import Fields, read_counts, start_counting
from halfcheck._oracle.job import Job, oracle_of
from halfcheck._oracle.judge import Judge

_AT_ONCE = 1 << 13  # One call gets this many blocks, which is few enough to stay in the cache.
_ON_DEVICE = 1 << 20
_PER_THREAD = 4


def signed_maxima(op: Op, maxima: Words) -> Words:
    """Give each maximum its sign. Its low bits choose its lane, and the next bit its sign."""
    return maxima | (maxima // block_of(op).size & 1) * np.uint64(op.source.sign_bit)


def probes(op: Op, maxima: Words) -> Words:
    """Return an element for each maximum that reveals the scale, like `probe_of` in sweeps.h."""
    block, source = block_of(op), op.source
    assert isinstance(source, FloatFormat)
    fields = (maxima >> source.fraction_bits).astype(np.int64) - block.max_exponent
    fields += block.unit_exponent
    found = np.where(fields > 0, fields << source.fraction_bits | source.hidden_bit >> 2, 0)
    return found.astype(np.uint64)


class _Judge(Judge):
    def call(self, entry: str, *arguments: Any) -> None:
        getattr(self._oracle.library, entry)(*self._into, *arguments)

    def outputs(self, outputs: Batch) -> dict[str, Any]:
        form = form_of(outputs)
        scales = self._ffi.NULL if form else self._ffi.from_buffer(outputs.arrays[0])
        return {"scales": scales, "y": self._ffi.from_buffer(outputs.arrays[-1]), "form": form}


def form_of(outputs: Batch) -> int:
    """Return 0 for scales and codes, and for decoded values 1 plus their format's index."""
    return 0 if len(outputs.arrays) > 1 else SOURCES.index(outputs.operands[0].format) + 1


def _on_device(function: Function, kernel: str, blocks: int, threads: int, fields: Fields) -> None:
    """Make the blocks, run the code, and judge its outputs."""
    assert function.device
    inputs = function.room_for(blocks)
    (x,) = inputs.arrays
    function.device.launch(f"{kernel}_operands", x.size, fields | {"operands": x})
    outputs = function.call(inputs)
    written = {
        "table": outputs.arrays[0],
        "results": outputs.arrays[-1],
        "lane_bits": form_of(outputs),
    }
    function.device.launch(kernel, threads, fields | written)


def _whole(count: int) -> int:
    return -(-count // WHOLE) * WHOLE


@dataclass(frozen=True)
class Maxima(Block):
    """A sweep of each float32 maximum in the spans, in a block with its probe and zeros.

    Each maximum gives two cases.
    """

    @property
    def size(self) -> int:
        return 32 * self.row_length  # The code's running time depends on the number of elements.

    @property
    def identity(self) -> str:
        return f"Maxima({self.spans})"

    def _elements(self, op: Op, maxima: Words) -> Words:
        return np.stack([signed_maxima(op, maxima), probes(op, maxima)])

    def cases(self, job: Job) -> Cases:
        maxima = super().cases(job)[0]
        return np.stack([maxima.repeat(2), self._elements(job.op, maxima).T.ravel()])

    def holds(self, job: Job, cases: Cases, swept: Mask) -> Mask:
        firsts, counts = np.array(self.spans, np.uint64).T
        span = np.searchsorted(firsts, cases[0], "right") - 1
        is_inside = (span >= 0) & (cases[0] - firsts[span] < counts[span])
        return np.asarray(is_inside & (self._elements(job.op, cases[0]) == cases[1]).any(axis=0))

    def sweep(self, function: Function, job: Job) -> Counts:
        step = _ON_DEVICE if function.device else _AT_ONCE
        batches = [
            (start, min(step, first + count - start))
            for first, count in self.spans
            for start in range(first, first + count, step)
        ]
        if device := function.device:
            shared = start_counting(device, job)
            for first, count in batches:
                threads = -(-count // (256 * _PER_THREAD)) * 256
                fields = {
                    "first": first,
                    "count": count,
                    "length": _whole(count),
                    "stride": threads,
                }
                _on_device(function, "maxima", _whole(count), threads, shared | fields)
            return read_counts(shared)
        judge, oracle = _Judge(job), oracle_of(job.op)
        for first, count in batches:
            inputs = function.room_for(_whole(count))
            x = oracle.ffi.from_buffer("u32[]", inputs.arrays[0])
            oracle.library.fill_maxima(oracle.c_operation(job.op), first, count, _whole(count), x)
            outputs = function.call(inputs)
            judge.call("judge_maxima", first, count, judge.outputs(outputs))
        return judge.counts()


@dataclass(frozen=True)
class Pairs(Block):
    """A sweep of each 16-bit maximum in `rows` with every element that is no larger.

    Each element is tried in both signs.
    """

    @classmethod
    def of(cls, maxima: Strata) -> "Pairs":
        return cls(maxima, ((0, 1 << 16),))

    @property
    def identity(self) -> str:
        return f"Pairs({self.rows and self.rows.identity})"

    def cases(self, job: Job) -> Cases:
        cases = super().cases(job)
        return cases[:, is_within(cases[0] - cases[1] % job.op.source.sign_bit, [(0, 1 << 16)])]

    def _batches(self, job: Job, most_blocks: int) -> list[tuple[Words, int]]:
        """Return the maxima of each call, and the number of blocks that each maximum gets."""
        assert self.rows
        maxima, lanes, batches = self.rows.values(job.seed), block_of(job.op).size, []
        while len(maxima):
            count = max(most_blocks // (2 * int(maxima[0]) // (lanes - 1) + WHOLE), 1)
            count = 1 << count.bit_length() - 1  # A power of two needs little padding.
            some, maxima = maxima[:count], maxima[count:]
            length = 2 * (int(some[-1]) + 1) // (lanes - 1) + 1
            multiple = WHOLE // np.gcd(len(some), WHOLE)
            batches.append((some, int(-(-length // multiple) * multiple)))
        return batches

    def sweep(self, function: Function, job: Job) -> Counts:
        if device := function.device:
            shared = start_counting(device, job)
            for maxima, length in self._batches(job, _ON_DEVICE):
                fields = {"wrong_rows": function.xp.asarray(maxima), "count": len(maxima)}
                blocks = len(maxima) * length
                _on_device(function, "pairs", blocks, blocks, shared | fields | {"length": length})
            return read_counts(shared)
        judge, oracle = _Judge(job), oracle_of(job.op)
        ffi, memo = oracle.ffi, oracle.ffi.new("u64[]", 1 << 17)
        for maxima, length in self._batches(job, 2 * _AT_ONCE):
            inputs = function.room_for(len(maxima) * length)
            rows = len(maxima), ffi.from_buffer("u64[]", maxima), length
            x = ffi.from_buffer("unsigned short[]", inputs.arrays[0])
            oracle.library.fill_pairs(oracle.c_operation(job.op), *rows, x, memo)
            outputs = function.call(inputs)
            judge.call("judge_pairs", *rows, judge.outputs(outputs), memo)
        return judge.counts()
