"""Temporary files that keep memory flat however long the input is."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Words
from halfcheck._core.random import distinct, keys_of
from halfcheck._vectors.reading.batches import Records

_HELD = 1 << 20
_PART_BITS = 7


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.min_scalar_type(int(array.max())))


class Spool:
    """A temporary file of batches, which unlike a pipe can be read again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._batches = file, 0

    def add(self, batch: Records) -> None:
        first, count = int(batch.lines[0]), len(batch.lines)
        # Most batches have no gaps, and need no line numbers.
        gaps = batch.lines - np.arange(first, first + count, dtype=np.uint64)
        arrays = batch.cases, batch.got, gaps if gaps.any() else None, batch.flags
        pickle.dump((first, [a if a is None else _narrow(a) for a in arrays]), self._file)
        self._batches += 1

    def __iter__(self) -> Iterator[Records]:
        self._file.seek(0)
        for _ in range(self._batches):
            first, arrays = pickle.load(self._file)  # This only ever reads what `add` wrote.
            wide: list[Any] = [a if a is None else a.astype(np.uint64) for a in arrays]
            cases, got, gaps, flags = wide
            lines = np.arange(first, first + cases.shape[1], dtype=np.uint64)
            yield Records(cases, got, lines if gaps is None else lines + gaps, flags)


def count_distinct(arrays: Iterator[Words]) -> int:
    """Count distinct values exactly. If there are many, split them by hash into files first."""
    held: list[Words] = [np.empty(0, np.uint64)]
    with ExitStack() as stack:
        parts: list[IO[bytes]] = []
        for array in arrays:
            held.append(distinct(array))
            if sum(map(len, held)) > _HELD:
                parts = parts or [
                    stack.enter_context(tempfile.TemporaryFile()) for _ in range(1 << _PART_BITS)
                ]
                _deal(held, parts)
                del held[1:]
        if not parts:
            return len(distinct(*held))
        _deal(held, parts)
        for part in parts:
            part.seek(0)
        return sum(len(distinct(np.frombuffer(part.read(), np.uint64))) for part in parts)


def _deal(held: list[Words], parts: list[IO[bytes]]) -> None:
    keys = distinct(keys_of(np.concatenate(held)[None]))
    starts = np.arange(1, len(parts), dtype=np.uint64) << 64 - _PART_BITS
    for part, share in zip(parts, np.split(keys, np.searchsorted(keys, starts)), strict=True):
        part.write(share.tobytes())
