"""Handing out pieces of a sweep's input sets, and knowing which are done.

A position in a sweep is a whole number: each set takes up WHOLE of them, whatever its size. Halves
of halves of a set fit together exactly, so pieces of any sizes never overlap or leave a gap.
"""

from bisect import insort
from collections.abc import Callable, Sequence
from typing import NamedTuple

from halfcheck._core.inputs import InputSet

WHOLE = 1 << 64
Interval = tuple[int, int]  # from the first place to before the second


class Piece(NamedTuple):
    part: InputSet
    places: Interval


class Remaining:
    """Its caller holds a lock."""

    def __init__(self, parts: Sequence[InputSet], done: Sequence[Interval] = ()) -> None:
        self._parts, self._next = parts, 0
        self._done_before = sorted(done, reverse=True)
        self.done = sorted(done)

    def take(self, size_for: Callable[[InputSet], int]) -> Piece | None:
        """The next piece, of at most about that many cases."""
        while True:
            while self._done_before and self._done_before[-1][0] <= self._next:
                self._next = self._done_before.pop()[1]
            index, start = divmod(self._next, WHOLE)
            if index == len(self._parts):
                return None
            part = self._parts[index]
            width = WHOLE >> ((part.size - 1) // size_for(part)).bit_length()
            room = self._done_before[-1][0] - self._next if self._done_before else WHOLE
            while start % width or width > room:
                width //= 2
            places = self._next, self._next + width
            self._next += width
            if (piece := part.piece(start // width, WHOLE // width)).size:
                return Piece(piece, places)
            self.finish(places)

    def finish(self, places: Interval) -> None:
        insort(self.done, places)
        joined = self.done[:1]
        for start, stop in self.done[1:]:
            if start == joined[-1][1]:
                joined[-1] = joined[-1][0], stop
            else:
                joined.append((start, stop))
        self.done = joined

    def share_done(self) -> float:
        cases = sum(
            part.size * max(min(stop, (i + 1) * WHOLE) - max(start, i * WHOLE), 0)
            for i, part in enumerate(self._parts)
            for start, stop in self.done
        )
        return cases / WHOLE / max(sum(part.size for part in self._parts), 1)
