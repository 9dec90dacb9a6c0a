"""Calls of array code, and the memory that they run in. The caller owns all of it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from halfcheck._core import layouts, pages
from halfcheck._core.arrays import Mask, Numbers, bits_type
from halfcheck._core.batch import Batch
from halfcheck._core.ops import Op, Operand, Operands, sizes_of, sort_order

BOUNDARY = 256  # Every array starts at a multiple of this many bytes, plus its offset.
# This lies around all memory that code writes, so an overrun harms nothing of ours.
SLACK = 1 << 16
POISON = (
    0xA5  # It fills the outputs before a call, or a result that is not written could look right.
)
_GUARD, _GUARD_OF_ROWS = 256, 4096  # So many bytes on each side of an array must be left alone.
_FEW_ROWS = 1024


@dataclass(frozen=True)
class Calls:
    inputs: Batch  # These are the cases of all the calls, one call after the other.
    counts: Numbers
    offsets: Numbers  # Two rows say how far past a boundary the inputs start, and the outputs.
    layout: str = layouts.PLAIN
    guarded: tuple[str, ...] = ()  # In a layout at pages, the pages beside these arrays are closed.

    @classmethod
    def one(cls, inputs: Batch, offsets: tuple[int, int] = (0, 0)) -> "Calls":
        return cls(inputs, np.array([len(inputs)]), np.array(offsets)[:, None])

    @classmethod
    def aligned(cls, inputs: Batch, length: int) -> "Calls":
        """Cut the cases into aligned calls of one length."""
        count = len(inputs) // length
        return cls(inputs, np.full(count, length), np.zeros((2, count), np.int64))

    @classmethod
    def joined(cls, parts: list["Calls"]) -> "Calls":
        inputs, counts, offsets = zip(
            *((p.inputs, p.counts, p.offsets) for p in parts), strict=True
        )
        return cls(Batch.joined(inputs), np.hstack(counts), np.hstack(offsets))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Numbers:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def call_of(self) -> Numbers:
        """For each case, the call that it is in."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def index_of(self) -> Numbers:
        """For each case, its index within its call."""
        return np.arange(len(self.inputs)) - self.starts[self.call_of]

    @cached_property
    def is_misaligned(self) -> Mask:
        return np.asarray(self.offsets.any(axis=0))

    def take(self, chosen: Numbers | Mask | slice) -> "Calls":
        """Return these calls, in this order and perhaps repeated."""
        shell = replace(self, counts=self.counts[chosen], offsets=self.offsets[:, chosen])
        moved = np.repeat(self.starts[chosen] - shell.starts, shell.counts)
        return replace(shell, inputs=self.inputs[moved + np.arange(len(moved))])

    def padded(self, width: int) -> tuple["Calls", Mask]:
        """Repeat the cases of each call up to a multiple of `width`, and mark the first of each."""
        shell = replace(self, counts=self.counts + -self.counts % width)
        call = np.repeat(np.arange(len(self)), shell.counts)
        index = np.arange(len(call)) - shell.starts[call]
        inputs = self.inputs[self.starts[call] + index % self.counts[call]]
        return replace(shell, inputs=inputs), index < self.counts[call]


@dataclass(frozen=True)
class Returned:
    """What came of some calls."""

    outputs: Batch
    unwritten: Mask  # It has a row for each case, and in that an entry for each result.
    spilled: Numbers  # Two rows hold the bytes that each call wrote before its outputs, and after.
    altered: Mask  # It has a row for each case, and in that an entry for each operand.

    def of_cases(self, chosen: Mask | slice) -> "Returned":
        rows = self.outputs[chosen], self.unwritten[chosen]
        return Returned(*rows, self.spilled, self.altered[chosen])


def aligned_bytes(size: int, xp: Any = np) -> Any:
    """Allocate memory that starts at a boundary, with SLACK bytes of its own on each side."""
    memory = xp.empty(size + 2 * SLACK + BOUNDARY, np.uint8)
    start = SLACK + (-memory.__array_interface__["data"][0] % BOUNDARY if xp is np else 0)
    return memory[start : start + size]


class _Region(NamedTuple):
    """Where one operand lies in each call. All three are in bytes."""

    operand: Operand
    rooms: Numbers  # A room holds the array and the guard zones around it.
    starts: Numbers
    stops: Numbers


class Memory:
    """The arrays of some calls, laid out in one buffer with guard zones between them.

    Compiled code gets the buffer and `table`. A row of the table holds the count of one call, then
    where each input starts, and in its last columns where each output does. For named
    sizes, the second column points to a *directory* instead: the sizes, and then the distance from
    the directory to each array.
    """

    def __init__(
        self, calls: Calls, outputs: Operands, align: int = 1, xp: Any = np, page: int = pages.PAGE
    ) -> None:
        """Only the operands of `calls.inputs` are looked at, and none of their values."""
        inputs, counts = calls.inputs.operands, calls.counts
        operands, self.layout = (*inputs, *outputs), calls.layout
        has_rows = any(each.shape for each in operands)
        guard = _GUARD_OF_ROWS if has_rows else _GUARD
        widest = max(each.length * each.format.size for each in operands)
        named_sizes = list(sizes_of(inputs).values())
        entries = len(named_sizes) + len(operands) if named_sizes else 0
        regions, guard_pages = [], [np.zeros(0, np.int64)]
        end = -(-8 * entries * len(counts) // page) * page
        for i, operand in enumerate(operands):
            sizes = counts * operand.length * operand.format.size
            # In a small call, code that mistakes one array for another stays in its room.
            needed = np.where(has_rows & (counts <= _FEW_ROWS), counts * widest, sizes)
            offset = calls.offsets[0 if i < len(inputs) else 1]
            if self.layout in layouts.AT_PAGES:
                room_sizes = -(-(needed + guard) // page) * page + page
            else:
                room_sizes = -(-(offset + needed + 2 * guard) // BOUNDARY) * BOUNDARY
            rooms = end + np.cumsum(room_sizes) - room_sizes
            if self.layout == layouts.PAGE_END:
                beside = rooms + room_sizes - page
                starts = (beside - sizes) // align * align
            elif self.layout == layouts.PAGE_START:
                beside, starts = rooms, rooms + page
            else:
                beside, starts = rooms[:0], rooms + guard + offset
            if operand.name in calls.guarded:
                guard_pages.append(beside)
            regions.append(_Region(operand, rooms, starts, starts + sizes))
            end += int(room_sizes.sum())
        for region in regions[: len(inputs)]:
            if self.layout == layouts.IN_PLACE + region.operand.name:
                sizes = regions[-1].stops - regions[-1].starts
                regions[-1] = region._replace(operand=outputs[-1], stops=region.starts + sizes)
        self._inputs, self._outputs = regions[: len(inputs)], regions[len(inputs) :]
        self._counts, self.guard_pages = counts, np.concatenate(guard_pages)
        self._found_positions: dict[int, Numbers] = {}
        if self.layout in layouts.AT_PAGES:
            self.buffer: Any = pages.page_aligned_bytes(end, SLACK)
        else:
            self.buffer = aligned_bytes(end, xp)
        self.table = np.zeros((len(counts), 5), np.int64)
        self.table[:, 0] = counts
        self._directories = np.zeros((len(counts), entries), np.int64)
        if named_sizes:
            self.table[:, 1] = 8 * entries * np.arange(len(counts))
            distances = np.column_stack([each.starts for each in regions]) - self.table[:, 1:2]
            self._directories[:] = np.hstack([np.tile(named_sizes, (len(counts), 1)), distances])
            self._write_directories(xp)
            return
        for column, i in enumerate(sort_order(inputs), 1):
            self.table[:, column] = self._inputs[i].starts
        for column, region in enumerate(self._outputs, 5 - len(outputs)):
            self.table[:, column] = region.starts

    def _write_directories(self, xp: Any = np) -> None:
        own = self._directories.ravel().view(np.uint8)
        self.buffer[: len(own)] = xp.asarray(own)

    def guarding(self) -> AbstractContextManager[None]:
        """Close the guard pages, for code that runs in this process."""
        return pages.closed(self.buffer, self.guard_pages)

    def inputs_of(self, call: int) -> Batch:
        return self._views(self._inputs, call)

    def outputs_of(self, call: int) -> Batch:
        return self._views(self._outputs, call)

    def _views(self, regions: list[_Region], call: int) -> Batch:
        arrays = (
            self.buffer[int(starts[call]) : int(stops[call])]
            .view(bits_type(operand.format))
            .reshape(int(self._counts[call]), *operand.shape)
            for operand, _, starts, stops in regions
        )
        return Batch(tuple(region.operand for region in regions), tuple(arrays))

    def _positions(self, region: _Region) -> Numbers | slice:
        """Find each value of an operand in all calls, as an index into the buffer's values."""
        lengths, size = self._counts * region.operand.length, region.operand.format.size
        if len(lengths) == 1:
            return slice(int(region.starts[0]) // size, int(region.stops[0]) // size)
        if id(region) not in self._found_positions:
            skips = region.starts // size - (np.cumsum(lengths) - lengths)
            self._found_positions[id(region)] = np.repeat(skips, lengths) + np.arange(lengths.sum())
        return self._found_positions[id(region)]

    def fill(self, inputs: Batch, poison: int) -> None:
        """Write the inputs of all calls, and the poison everywhere else."""
        self.buffer[:] = poison
        self._write_directories()
        for region, array in zip(self._inputs, inputs.arrays, strict=True):
            values = self.buffer.view(bits_type(region.operand.format))
            values[self._positions(region)] = array.ravel()

    def all_inputs(self) -> Batch:
        return self._gathered(self._inputs)

    def all_outputs(self) -> Batch:
        return self._gathered(self._outputs)

    def _gathered(self, regions: list[_Region]) -> Batch:
        arrays = []
        for region in regions:
            values = self.buffer.view(bits_type(region.operand.format))[self._positions(region)]
            arrays.append(values.reshape(-1, *region.operand.shape).copy())
        return Batch(tuple(region.operand for region in regions), tuple(arrays))

    def stray_writes(self, touched: Mask) -> tuple[Mask, Numbers]:
        """From the bytes that were written, work out `Returned.unwritten` and `spilled`."""
        unwritten = np.zeros((self._counts.sum(), 1), np.bool_)
        spilled = np.zeros((2, len(self._counts)), np.int64)
        ends = [*(region.rooms[0] for region in self._outputs[1:]), len(touched)]
        for region, end in zip(self._outputs, ends, strict=True):
            values, own = touched.view(bits_type(region.operand.format)), self._positions(region)
            unwritten = unwritten | (values[own] == 0).reshape(-1, region.operand.length)
            values[own] = 0
            stray = np.flatnonzero(touched[region.rooms[0] : end]) + region.rooms[0]
            call = np.searchsorted(region.rooms, stray, "right") - 1
            np.maximum.at(spilled[0], call, region.starts[call] - stray)
            np.maximum.at(spilled[1], call, stray + 1 - region.stops[call])
        return unwritten, spilled


def poisoned(op: Op, count: int, xp: Any) -> Batch:
    """Allocate the single results of one call, with poison in them and around them."""
    memory = xp.full(count * op.result.size + 2 * SLACK, POISON, np.uint8)
    return Batch(op.outputs, (memory[SLACK:-SLACK].view(bits_type(op.result)),))
