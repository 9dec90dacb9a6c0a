"""Cases in bulk. A case is one row of each input array, and its result one row of each output."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Mask, Results, Words, bits_type, is_nan
from halfcheck._core.ops import Op, Operands, resized, sizes_of, sort_order
from halfcheck._errors import HalfcheckError

Selection = slice | list[int] | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Batch:
    """The inputs or the outputs of some cases, as bit patterns in any unsigned type."""

    operands: Operands
    arrays: tuple[Any, ...]  # Each has the shape (cases, *operand.shape). A GPU's are CuPy's.
    ids: NDArray[Any] | None = None  # These tell a checker which case of its input set each is.

    @classmethod
    def of_words(cls, operands: Operands, words: Any, ids: NDArray[Any] | None = None) -> "Batch":
        """Make the batch whose `words` these are, without copying them."""
        arrays: list[Any] = [None] * len(operands)
        start = 0
        for i in sort_order(operands):
            shape, length = operands[i].shape, operands[i].length
            if shape:
                arrays[i] = words[start : start + length].T.reshape(-1, *shape)
            else:
                arrays[i] = words[start]
            start += length
        batch = cls(operands, tuple(arrays), ids)
        if words.dtype == np.uint64 and isinstance(words, np.ndarray):
            vars(batch)["words"] = words
        return batch

    @classmethod
    def of_case(cls, operands: Operands, case: Sequence[int]) -> "Batch":
        """Make a batch of one case, from what `case` gave."""
        if names := sizes_of(operands):
            operands, case = (
                resized(operands, dict(zip(names, case, strict=False))),
                case[len(names) :],
            )
        return cls.of_words(operands, np.array(case, np.uint64)[:, None])

    @classmethod
    def zeros(cls, operands: Operands, count: int, xp: Any = np) -> "Batch":
        arrays = (xp.zeros((count, *each.shape), bits_type(each.format)) for each in operands)
        return cls(operands, tuple(arrays))

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        first, *others = batches
        if not others:
            return first
        if any(other.operands != first.operands for other in others):
            raise HalfcheckError("it gives its results in one form, and then in another")
        arrays = map(np.concatenate, zip(*(batch.arrays for batch in batches), strict=True))
        ids = [batch.ids for batch in batches if batch.ids is not None]
        all_ids = np.concatenate(ids) if len(ids) == len(batches) else None
        return cls(first.operands, tuple(arrays), all_ids)

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, chosen: Selection) -> "Batch":
        if isinstance(chosen, np.ndarray) and chosen.dtype == np.bool_:
            if chosen.all():
                return self
            chosen = np.flatnonzero(chosen)
        ids = None if self.ids is None else self.ids[chosen]
        if "words" in vars(self) and len(self.words) == len(self.operands):
            words = (
                self.words[:, chosen] if isinstance(chosen, slice) else self.words.take(chosen, 1)
            )
            return Batch.of_words(self.operands, words, ids)
        return Batch(self.operands, tuple(array[chosen] for array in self.arrays), ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (self.operands, self.arrays, self.ids)  # The words would double its size.

    @cached_property
    def words(self) -> Words:
        """All values as 64-bit words: a column for each case, with its operands in sort order."""
        columns = [
            self.arrays[i].reshape(len(self), self.operands[i].length).T
            for i in sort_order(self.operands)
        ]
        words = np.vstack(columns) if len(columns) > 1 else columns[0]
        return np.ascontiguousarray(words, np.uint64)

    def case(self, index: int) -> tuple[int, ...]:
        """Return one column of `words`, after the named sizes if there are any."""
        return (*sizes_of(self.operands).values(), *self[index : index + 1].words[:, 0].tolist())

    def mapped(self, change: Callable[[Any], Any]) -> "Batch":
        return Batch(self.operands, tuple(map(change, self.arrays)), self.ids)

    def narrowed(self) -> "Batch":
        """Return the same bits in the smallest types that hold them, and without ids."""
        pairs = zip(self.operands, self.arrays, strict=True)
        return Batch(self.operands, tuple(array.astype(bits_type(x.format)) for x, array in pairs))

    def with_ids(self, ids: NDArray[Any] | None) -> "Batch":
        batch = copy.copy(self)
        vars(batch).update(vars(self), ids=ids)
        return batch

    def differs_from(self, other: "Batch", any_nan: bool = False) -> Mask:
        """Mark the cases that have other bits. With `any_nan`, all NaNs count as equal."""
        found = np.zeros(len(self), np.bool_)
        for operand, own, theirs in zip(self.operands, self.arrays, other.arrays, strict=True):
            differs = own != theirs
            if any_nan and differs.any():
                differs &= ~(is_nan(operand.format, own) & is_nan(operand.format, theirs))
            found |= differs.reshape(len(self), operand.length).any(axis=1)
        return found


@dataclass(frozen=True, eq=False)
class Sample:
    """Some cases, and what the code gave for them."""

    inputs: Batch
    outputs: Batch
    others: Batch | None = None  # These are the outputs of a second function, as for --against.

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, chosen: Selection) -> "Sample":
        others = None if self.others is None else self.others[chosen]
        return Sample(self.inputs[chosen], self.outputs[chosen], others)

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        inputs = Batch.joined([sample.inputs for sample in samples])
        return cls(inputs, Batch.joined([sample.outputs for sample in samples]))

    @classmethod
    def of_words(
        cls, op: Op, cases: Words, got: Results, others: Results | None = None
    ) -> "Sample":
        """Make a sample from the `words` of its inputs and outputs. Single results may be flat."""

        def outputs(words: Results) -> Batch:
            return Batch.of_words(op.outputs, np.atleast_2d(words))

        inputs = Batch.of_words(op.inputs, cases)
        return cls(inputs, outputs(got), None if others is None else outputs(others))

    @property
    def got(self) -> Results:
        """The results, for an operation that has one output."""
        results: Results = self.outputs.arrays[0]
        return results

    @property
    def ids(self) -> NDArray[Any]:
        """The ids of the cases. Where they have none, their positions stand in."""
        return np.arange(len(self)) if self.inputs.ids is None else self.inputs.ids
