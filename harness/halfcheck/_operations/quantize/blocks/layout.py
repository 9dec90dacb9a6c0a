"""How the cases of a quantizer lie in blocks. A case is a block's maximum and one element."""

import numpy as np

from halfcheck._cases.parts import Part
from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.tally import Counts
from halfcheck._operations.quantize.blocks.formats import FORM_SHIFT, SOURCES
from halfcheck._operations.quantize.blocks.sweeps import Maxima, Pairs, signed_maxima
from halfcheck._oracle import Job
from halfcheck._targets.wide.layout import Layout, Written
from halfcheck._targets.wide.runner import Runner


def grouped(firsts: Words, size: int) -> tuple[Words, Words, Words]:
    """Cut runs of equal values into rows. Gives each value's row and slot, and each row's value."""
    count = np.arange(len(firsts))
    starts = np.maximum.accumulate(np.where(np.r_[True, firsts[1:] != firsts[:-1]], count, 0))
    slots = (count - starts) % size
    return np.cumsum(slots == 0) - 1, slots, firsts[slots == 0]


class BlockLayout(Layout):
    def rows(self, cases: Cases) -> tuple[list[Words], Words]:
        row, slots, maxima = grouped(cases[0], self.lanes - 1)
        own = (maxima % self.lanes).astype(np.intp)
        blocks = np.zeros((len(maxima), self.lanes), np.uint64)
        blocks[np.arange(len(maxima)), own] = signed_maxima(self.op, maxima)
        is_other = cases[1] != signed_maxima(self.op, cases[0])
        places = row * self.lanes + (own[row] + (1 + slots) * is_other) % self.lanes
        blocks.ravel()[places] = cases[1]
        return [blocks], places

    def apart(self, cases: Cases, lane: int) -> list[Words]:
        signs = (np.arange(self.lanes, dtype=np.uint64) >> 1 & 1) * np.uint64(
            self.op.source.sign_bit
        )
        blocks = cases[0][:, None] | signs
        blocks[:, lane] = cases[1]
        return [blocks]

    def cases(self, inputs: list[Words]) -> Cases:
        blocks = inputs[0].astype(np.uint64)
        maxima = (blocks & self.op.source.sign_bit - 1).max(axis=1)  # a NaN lies above all else
        return np.stack([maxima.repeat(self.lanes), blocks.ravel()])

    def results(self, written: Written) -> Results:
        fmt, last = written[-1]
        if len(written) == 1:
            return np.asarray(last.astype(np.uint64) | SOURCES.index(fmt) + 1 << FORM_SHIFT).ravel()
        return np.asarray(written[0][1].astype(np.uint64) << 8 | last).ravel()

    def outputs(self, results: Results) -> list[Words]:
        words = results.reshape(-1, self.lanes)
        return [words[:, :1] >> 8, words & 255]

    def sweep(self, runner: Runner, job: Job, part: Part) -> Counts | None:
        return part.sweep(runner, job) if isinstance(part, Maxima | Pairs) else None
