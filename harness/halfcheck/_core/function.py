"""The one way to call code under test. A worker process opens a binding, and gets a `Function`."""

import copy
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from halfcheck._core import layouts
from halfcheck._core.arrays import Mask, Results, Words, bits_type, operand_type, unpack_leading
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.fp_state import StateWatch
from halfcheck._core.memory import POISON, Calls, Memory, Returned
from halfcheck._core.ops import Op
from halfcheck._core.pages import PAGE
from halfcheck._errors import HalfcheckError


class CrashError(Exception):
    """The code under test failed on these cases."""


class FatalError(CrashError):
    """The failure leaves the process unusable, so a new one must take its place."""


class GpuError(FatalError):
    """The failure leaves the GPU's context unusable, and a new one takes seconds."""


class ExitError(CrashError):
    """A program that is started anew for each call has failed."""


class NoValueError(CrashError):
    """A result came as a wider float that the format does not hold."""


class WrongSizeError(HalfcheckError):
    """There are more or fewer results than cases."""


class Device(Protocol):
    """A GPU, with the kernels that were built for one operation."""

    xp: Any  # This is CuPy.

    @property
    def page_size(self) -> int: ...

    def copy_of(self, memory: Memory) -> AbstractContextManager[Any]:
        """Yield a copy of its buffer on the GPU, without the guard pages. Then copy it back."""

    def launch(self, kernel: str, threads: int, fields: dict[str, Any]) -> None: ...

    def watched(self) -> AbstractContextManager[None]:
        """Turn the GPU's errors into crashes of the code."""


class Function(ABC):
    """One operation of the code under test. A subclass needs only `call`."""

    batch_size = 1 << 17  # So many cases in one call are few enough to stay in the cache.
    may_change_inputs = False
    watch_state: StateWatch | None = None  # It has one if the code can change the state at all.

    def __init__(
        self, op: Op, convention: Convention | None = None, device: Device | None = None
    ) -> None:
        """Code without a convention takes one case at a time."""
        self.op, self.convention, self.device = op, convention, device
        self.xp: Any = device.xp if device else np
        self.width = convention.width(op) if convention else 1
        if op.sizes:
            self.batch_size = 1
        elif op.takes_rows:
            self.batch_size = max((1 << 20) // op.row_length // self.width, 1) * self.width

    @abstractmethod
    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        """Call the code on exactly these cases, and return its outputs.

        The arrays are on the function's device. Code that writes its results gets `outputs`, if
        they are given. What is returned lasts until the next call.
        """

    def call_padded(self, inputs: Batch) -> Batch:
        """Call it on whole vectors, which the last case fills up, so that it has no tail."""
        if not (missing := -len(inputs) % self.width):
            return self.call(inputs)
        xp = self.xp
        padded = inputs.mapped(
            lambda rows: xp.concatenate([rows, xp.repeat(rows[-1:], missing, 0)])
        )
        return self.call(padded)[: len(inputs)]

    def call_in_parts(self, inputs: Batch, most: int) -> Batch:
        """Do as `call_padded` does, in calls of whole vectors and of at most so many cases."""
        step = most // self.width * self.width
        parts = (self.call_padded(inputs[i : i + step]) for i in range(0, len(inputs), step))
        first, *others = (outputs.mapped(lambda array: array.copy()) for outputs in parts)
        arrays = zip(first.arrays, *(outputs.arrays for outputs in others), strict=True)
        return Batch(first.operands, tuple(map(self.xp.concatenate, arrays)))

    def evaluate(self, inputs: Batch) -> Batch:
        """Return the outputs of any number of cases. Both are on the host, and are the caller's."""
        parts = []
        with self.watched():
            for start in range(0, len(inputs), self.batch_size):
                some = inputs[start : start + self.batch_size]
                if self.device or self.may_change_inputs:
                    some = self._copied(some)
                parts.append(self.call_padded(some).mapped(self.to_host))
        return Batch.joined(parts)

    def _copied(self, inputs: Batch) -> Batch:
        pairs = zip(inputs.operands, inputs.arrays, strict=True)
        arrays = (array.astype(bits_type(each.format), order="C") for each, array in pairs)
        return Batch(inputs.operands, tuple(map(self.xp.asarray, arrays)))

    def to_host(self, array: Any) -> Any:
        """Copy an array, since the code may return the same memory from each call."""
        return array.get() if self.device else array.copy()

    def watched(self) -> AbstractContextManager[None]:
        return self.device.watched() if self.device else nullcontext()

    def make_calls(self, calls: Calls) -> Returned:
        """Make these calls, and see what they do to their memory.

        Only code that was promised whole vectors gets any padding.
        """
        convention = self.convention or Convention()
        if convention.relies_on_padding(self.op) and (calls.counts % self.width).any():
            padded, is_own = calls.padded(self.width)
            return self.make_calls(padded).of_cases(is_own)
        page = self.device.page_size if self.device and calls.layout in layouts.AT_PAGES else PAGE
        op = self.op.fitted(calls.inputs.operands)
        memory = Memory(calls, convention.outputs(op), convention.align, page=page)
        outputs = self._run_poisoned(memory, calls.inputs, POISON)
        pairs = zip(
            calls.inputs.operands, calls.inputs.arrays, memory.all_inputs().arrays, strict=True
        )
        altered = np.column_stack(
            [(old != new).reshape(len(old), x.length).any(axis=1) for x, old, new in pairs]
        )
        if not convention.writes or calls.layout != layouts.PLAIN:
            unwritten = np.zeros((len(calls.inputs), 1), np.bool_)
            altered &= calls.layout == layouts.PLAIN
            return Returned(outputs, unwritten, np.zeros((2, len(calls)), np.int64), altered)
        # A byte may be written with the value of one poison, but not with those of two.
        touched = memory.buffer != POISON
        self._run_poisoned(memory, calls.inputs, POISON ^ 0xFF)
        touched |= memory.buffer != POISON ^ 0xFF
        return Returned(outputs, *memory.stray_writes(touched), altered)

    def _run_poisoned(self, memory: Memory, inputs: Batch, poison: int) -> Batch:
        memory.fill(inputs, poison)
        with self.watched():
            if self.device:
                on_device = copy.copy(memory)
                on_device.guard_pages = memory.guard_pages[:0]
                with self.device.copy_of(memory) as on_device.buffer:
                    returned = self.call_each(on_device)
            else:
                returned = self.call_each(memory)
        return memory.all_outputs() if returned is None else returned

    def call_each(self, memory: Memory) -> Batch | None:
        """Make each call that is laid out. None means that the outputs are in the memory."""
        calls = range(len(memory.table))
        returned = (self.call(memory.inputs_of(i), memory.outputs_of(i)) for i in calls)
        return Batch.joined([outputs.mapped(self.to_host) for outputs in returned])

    # The rest are fast paths.

    @property
    def range_size(self) -> int:
        """`evaluate_range` should get about so many cases at once."""
        return self.batch_size

    def room_for(self, count: int) -> Batch:
        """Return arrays for the inputs of the next call, which it need not copy."""
        shapes = (((count, *each.shape), bits_type(each.format)) for each in self.op.inputs)
        return Batch(self.op.inputs, tuple(self.xp.empty(*shape) for shape in shapes))

    def evaluate_range(self, leading: Words | None, first: int, count: int) -> Results:
        """Run `count` consecutive values of the last operand, for each of the `leading` ones."""
        words = np.empty((self.op.arity, count), operand_type(self.op))
        np.add(_counting(words.dtype, count), words.dtype.type(first), out=words[-1])
        if leading is not None:
            words = np.tile(words, len(leading))
            for row, values in zip(words, unpack_leading(self.op, leading), strict=False):
                row.reshape(-1, count)[:] = values[:, None]
        inputs = Batch.of_words(self.op.inputs, words)
        outputs = self.evaluate(inputs) if self.device else self.call_padded(inputs)
        results: Results = outputs.arrays[0]
        return results

    def undefined(self, inputs: Batch) -> list[tuple[str, Mask]]:
        """In a build with a sanitizer, list each site of undefined behaviour and its cases."""
        return []


_COUNTING: dict[np.dtype[Any], NDArray[Any]] = {}


def _counting(dtype: np.dtype[Any], count: int) -> NDArray[Any]:
    if len(_COUNTING.get(dtype, ())) < count:
        _COUNTING[dtype] = np.arange(count).astype(dtype)
    return _COUNTING[dtype][:count]
