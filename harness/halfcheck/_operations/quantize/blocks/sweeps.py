"""The two sweeps. Their blocks are made and judged in C, or on the device."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfcheck._cases.parts import Block
from halfcheck._cases.random import Strata
from halfcheck._core.arrays import Cases, Mask, Words, is_within
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.tally import Counts
from halfcheck._operations.quantize.blocks.formats import SOURCES, block_of
from halfcheck._oracle import Job, Judge
from halfcheck._targets.wide.layout import Written
from halfcheck._targets.wide.runner import WHOLE, Runner

_AT_ONCE = 1 << 13  # blocks in one call: few enough to stay in the cache
_ON_DEVICE = 1 << 20
_PER_THREAD = 4


def signed_maxima(op: Op, maxima: Words) -> Words:
    """As it stands in its block. Its low bits choose its lane, and the next one its sign."""
    return maxima | (maxima // block_of(op).size & 1) * np.uint64(op.source.sign_bit)


def probes(op: Op, maxima: Words) -> Words:
    """For each, an element whose decoded value shows the scale; as `probe_of` in sweeps.h."""
    block, source = block_of(op), op.source
    assert isinstance(source, FloatFormat)
    fields = (maxima >> source.fraction_bits).astype(np.int64) - block.max_exponent
    fields += block.unit_exponent
    found = np.where(fields > 0, fields << source.fraction_bits | source.hidden_bit >> 2, 0)
    return found.astype(np.uint64)


class _Judge(Judge):
    def call(self, entry: str, *arguments: Any) -> None:
        getattr(self._oracle.library, entry)(*self._into, *arguments)

    def outputs(self, written: Written) -> dict[str, Any]:
        scales = self._ffi.from_buffer(written[0][1]) if written[1:] else self._ffi.NULL
        return {
            "scales": scales,
            "y": self._ffi.from_buffer(written[-1][1]),
            "form": _form(written),
        }


def _form(written: Written) -> int:
    return 0 if written[1:] else SOURCES.index(written[0][0]) + 1


def _on_device(
    runner: Runner, kernel: str, blocks: int, threads: int, fields: dict[str, Any]
) -> None:
    """Make the blocks, run the code, and judge its outputs."""
    assert runner.device
    operands = runner.operands(blocks)
    runner.device.launch(f"{kernel}_operands", operands[0].size, fields | {"operands": operands[0]})
    written = runner.run(operands)
    outputs = {"table": written[0][1], "results": written[-1][1], "lane_bits": _form(written)}
    runner.device.launch(kernel, threads, fields | outputs)


def _whole(count: int) -> int:
    return -(-count // WHOLE) * WHOLE


@dataclass(frozen=True)
class Maxima(Block):
    """A block for each float32 maximum in the spans, with its probe and zeros: two cases."""

    @property
    def size(self) -> int:
        return 32 * self.row_length  # the code's time follows the elements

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

    def sweep(self, runner: Runner, job: Job) -> Counts:
        step = _ON_DEVICE if runner.device else _AT_ONCE
        batches = [
            (start, min(step, first + count - start))
            for first, count in self.spans
            for start in range(first, first + count, step)
        ]
        if device := runner.device:
            shared = device.start_tally(job)
            for first, count in batches:
                threads = -(-count // (256 * _PER_THREAD)) * 256
                fields = {
                    "first": first,
                    "count": count,
                    "length": _whole(count),
                    "stride": threads,
                }
                _on_device(runner, "maxima", _whole(count), threads, shared | fields)
            return device.read_tally(shared)
        judge, oracle = _Judge(job), job.op.family.oracle
        for first, count in batches:
            operands = runner.operands(_whole(count))
            x = oracle.ffi.from_buffer("u32[]", operands[0])
            oracle.library.fill_maxima(oracle.c_operation(job.op), first, count, _whole(count), x)
            written = runner.run(operands)
            judge.call("judge_maxima", first, count, judge.outputs(written))
        return judge.tally()


@dataclass(frozen=True)
class Pairs(Block):
    """For each 16-bit maximum in `rows`, every element that is no larger, in both signs."""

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
        """The maxima of each call, and the blocks that each of them gets."""
        assert self.rows
        maxima, lanes, batches = self.rows.values(job.seed), block_of(job.op).size, []
        while len(maxima):
            count = max(most_blocks // (2 * int(maxima[0]) // (lanes - 1) + WHOLE), 1)
            count = 1 << count.bit_length() - 1  # which needs little padding
            some, maxima = maxima[:count], maxima[count:]
            length = 2 * (int(some[-1]) + 1) // (lanes - 1) + 1
            multiple = WHOLE // np.gcd(len(some), WHOLE)
            batches.append((some, int(-(-length // multiple) * multiple)))
        return batches

    def sweep(self, runner: Runner, job: Job) -> Counts:
        if device := runner.device:
            shared = device.start_tally(job)
            for maxima, length in self._batches(job, _ON_DEVICE):
                fields = {"wrong_rows": runner.xp.asarray(maxima), "count": len(maxima)}
                blocks = len(maxima) * length
                _on_device(runner, "pairs", blocks, blocks, shared | fields | {"length": length})
            return device.read_tally(shared)
        judge, oracle = _Judge(job), job.op.family.oracle
        ffi, memo = oracle.ffi, oracle.ffi.new("u64[]", 1 << 17)
        for maxima, length in self._batches(job, 2 * _AT_ONCE):
            operands = runner.operands(len(maxima) * length)
            rows = len(maxima), ffi.from_buffer("u64[]", maxima), length
            x = ffi.from_buffer("unsigned short[]", operands[0])
            oracle.library.fill_pairs(oracle.c_operation(job.op), *rows, x, memo)
            written = runner.run(operands)
            judge.call("judge_pairs", *rows, judge.outputs(written), memo)
        return judge.tally()
