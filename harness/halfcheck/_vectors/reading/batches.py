"""What every reader is asked, and what it gives."""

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
    got: Words  # It has a row for each value of a result, or is flat if that is one.
    lines: Words
    flags: Words | None = None

    def only(self, chosen: Mask) -> "Records":
        flags = None if self.flags is None else self.flags[chosen]
        return Records(self.cases[:, chosen], self.got[..., chosen], self.lines[chosen], flags)

    def sample(self, op: Op) -> Sample:
        """A case's id is its line."""
        sample = Sample.of_words(op, np.ascontiguousarray(self.cases), self.got)
        return replace(sample, inputs=sample.inputs.with_ids(self.lines))


@dataclass(frozen=True)
class Wishes:
    ops: tuple[Op, ...] = ()
    columns: tuple[str, ...] = ()
    flags: bool = False
    notations: Stated = field(default_factory=dict)

    def only_op(self, name: str) -> Op:
        """The operation of a file that doesn't say."""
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
    unit: str = ""  # what `lines` counts, if not lines
    notes: list[str] = field(default_factory=list)
    marked: bool = False  # it has our `match` column, which says where no result is specified
    order_doubt: str = ""  # why the columns may be others than were read
    # These three are complete once the batches have been read.
    warnings: list[str] = field(default_factory=list)
    spelling: Spelling | None = None  # of text
    doubt: str = ""  # the error, unless the column taken for flags proves to hold the right ones

    def misreading(self) -> str:
        """The error to give in place of a failure, if the file may have been misread."""
        if self.order_doubt:
            return self.order_doubt
        return self.spelling.doubt(self.name) if self.spelling else ""

    def place(self, line: int) -> str:
        return f"{self.name}: {self.unit} {line}" if self.unit else f"{self.name}:{line}"


def batch_of(rows: Words, inputs: int, flags: bool) -> Records:
    """From rows of the inputs, the result, perhaps flags, and last the line numbers."""
    return Records(rows[:inputs], rows[inputs], rows[-1], rows[inputs + 1] if flags else None)


def no_flags(where: str) -> HalfcheckError:
    return HalfcheckError(f"{where}: --flags was given, but there is no column of flags")
