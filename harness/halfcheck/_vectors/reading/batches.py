"""The options that every reader takes, and the records that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words
from halfcheck._core.batch import Sample
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import canonical, catalog
from halfcheck._vectors.header import Header
from halfcheck._vectors.reading.spelling import Spelling, Stated


class Records(NamedTuple):
    """Some cases of a file. Those of an operation with an `element` are its elements."""

    cases: (
        Cases  # They are words in sort order. A range file has each range's first and last input.
    )
    got: Words  # It has a row for each value of a result, or is flat if there is only one.
    lines: Words
    flags: Words | None = None

    def only(self, chosen: Mask) -> "Records":
        flags = None if self.flags is None else self.flags[chosen]
        return Records(self.cases[:, chosen], self.got[..., chosen], self.lines[chosen], flags)

    def sample(self, op: Op) -> Sample:
        """Return the records as a sample, in which each case's id is its line."""
        sample = Sample.of_words(op, np.ascontiguousarray(self.cases), self.got)
        return replace(sample, inputs=sample.inputs.with_ids(self.lines))


@dataclass(frozen=True)
class Wishes:
    ops: tuple[Op, ...] = ()
    columns: tuple[str, ...] = ()
    flags: bool = False
    notations: Stated = field(default_factory=dict)

    def only_op(self, name: str) -> Op:
        """Return the operation of a file that does not name its own."""
        if len(self.ops) == 1:
            return self.ops[0]
        guess = PurePath(name).name.partition(".")[0]
        raise HalfcheckError(
            f"{name}: it has no header, so name its one operation, as in --op "
            f"{guess if canonical(guess) in catalog() else 'f32_to_f16'}, and any --rounding"
        )


@dataclass
class Reading:
    name: str
    op: Op
    header: Header | None
    batches: Iterator[Records]
    ranges: bool = False
    unit: str = ""  # This names what `lines` counts, if it is not lines.
    notes: list[str] = field(default_factory=list)
    # The file has our `match` column, which says where no result is specified.
    marked: bool = False
    order_doubt: str = ""  # If not empty, this is why the columns may have been mixed up.
    # These three are complete once the batches have been read.
    warnings: list[str] = field(default_factory=list)
    spelling: Spelling | None = None  # Only a text file has one.
    doubt: str = ""  # This error is raised unless the column taken for flags holds the right flags.

    def misreading(self) -> str:
        """Return the error to give in place of a failure, if the file may have been misread."""
        if self.order_doubt:
            return self.order_doubt
        return self.spelling.doubt(self.name) if self.spelling else ""

    def place(self, line: int) -> str:
        return f"{self.name}: {self.unit} {line}" if self.unit else f"{self.name}:{line}"


def batch_of(rows: Words, inputs: int, flags: bool) -> Records:
    """Make records from rows of the inputs, the result, perhaps flags, and the line numbers."""
    return Records(rows[:inputs], rows[inputs], rows[-1], rows[inputs + 1] if flags else None)


def no_flags(where: str) -> HalfcheckError:
    return HalfcheckError(f"{where}: --flags was given, but there is no column of flags")
