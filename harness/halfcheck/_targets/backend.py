"""A backend is a name and a recipe for each operation. A worker process opens the recipe."""

import platform
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Part
from halfcheck._core.arrays import Cases, Results, Words, bits_type, operand_type, unpack_leading
from halfcheck._core.claims import Claim, RoundingClaim
from halfcheck._core.ops import Op
from halfcheck._core.tally import Counts
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job
from halfcheck._targets.arrays.buffer import run_in_buffer
from halfcheck._targets.arrays.calls import Calls, Convention, Numbers, Returned

if TYPE_CHECKING:
    from halfcheck._targets.kinds import Source
    from halfcheck._targets.prepare import Request

_TOOL_VERBS = ("Built ", "Run ", "Simulated ")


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


class Evaluator(ABC):
    """Runs one operation of the code under test."""

    block = 1 << 17  # cases in one call: few enough to stay in the cache

    def __init__(self, op: Op, shape: Convention | None = None) -> None:
        self.op, self.shape = op, shape

    @abstractmethod
    def evaluate(self, cases: NDArray[Any]) -> Results:
        """One row for each operand, in sort order and in any unsigned type."""

    def evaluate_rows(self, majors: Words | None, first: int, count: int) -> Results:
        """Consecutive values of the last operand, for each packed value of any others."""
        operands = np.empty((self.op.arity, count), operand_type(self.op))
        np.add(_counting(operands.dtype, count), operands.dtype.type(first), out=operands[-1])
        if majors is not None:
            operands = np.tile(operands, len(majors))
            for row, values in zip(operands, unpack_leading(self.op, majors), strict=False):
                row.reshape(-1, count)[:] = values[:, None]
        return self.evaluate(operands)

    def run_calls(self, calls: Calls) -> Returned:
        """Make exactly these calls, with no padding."""
        return run_in_buffer(self.op, self.shape or Convention(), calls, self.run_in)

    def run_in(self, buffer: NDArray[Any], table: Numbers) -> None:
        types = [bits_type(port.format) for port in (*self.op.sorted_inputs, *self.op.outputs)]
        for count, *starts, y in table.tolist():
            places = zip([*starts[: self.op.arity], y], types, strict=True)
            *operands, results = (buffer[at : at + count * t.itemsize].view(t) for at, t in places)
            self.call(operands, results)

    def call(self, operands: list[NDArray[Any]], results: NDArray[Any]) -> None:
        """One call, on arrays that lie where they were laid out."""
        results[:] = self.evaluate(np.stack(operands))

    def undefined(self, cases: Cases) -> list[tuple[str, NDArray[np.bool_]]]:
        """Each place of undefined behaviour with the cases that reach it, in a build that tells."""
        return []


_COUNTS: dict[np.dtype[Any], NDArray[Any]] = {}


def _counting(dtype: np.dtype[Any], count: int) -> NDArray[Any]:
    if len(_COUNTS.get(dtype, ())) < count:
        _COUNTS[dtype] = np.arange(count).astype(dtype)
    return _COUNTS[dtype][:count]


class DeviceEvaluator(Evaluator):
    """Generates, runs and judges cases on its own device."""

    @abstractmethod
    def sweep(self, job: Job, part: Part) -> Counts | None:
        """None if it has no way of its own for this kind of part."""


class Binding(Hashable, Protocol):
    @property
    def shape(self) -> Convention | None:
        """None for code that takes one case at a time."""

    def open(self, op: Op) -> Evaluator: ...


@dataclass(frozen=True)
class Legs:
    """Several of the backend's own operations, one after the other."""

    steps: tuple[tuple[Op, Binding], ...]

    @property
    def shape(self) -> Convention | None:
        """Sweeps run whole vectors, so of the legs' faults only those between lanes show here."""
        shapes = [
            step.shape for _, step in self.steps if step.shape and step.shape.effort == "native"
        ]
        return Convention(max(shape.width for shape in shapes), effort="python") if shapes else None

    def open(self, op: Op) -> Evaluator:
        return _Chained(op, [recipe.open(step) for step, recipe in self.steps])


class _Chained(Evaluator):
    def __init__(self, op: Op, steps: list[Evaluator]) -> None:
        super().__init__(op)
        self._steps = steps

    def evaluate(self, cases: NDArray[Any]) -> Results:
        for step in self._steps:
            cases = step.evaluate(cases)[None]
        return np.asarray(cases[0])


@dataclass(frozen=True)
class AlternativeBinding:
    """Another reading of the user's binding. If it passes the smoke test, ours was wrong.

    The operation then gets no verdict, and the user gets the message.
    """

    message: str
    other: Binding | None = None  # Without one, ours was wrong if it fails most of the smoke test.


class Mode(NamedTuple):
    spelling: str
    rounding: RoundingClaim


@dataclass
class Backend:
    name: str
    stands_for: str = ""
    ops: list[Op] = field(default_factory=list)  # those to report, whether or not they can run
    recipes: dict[str, Binding] = field(default_factory=dict)  # by operation or TABLE.MEMBER
    spellings: dict[str, dict[str, Binding]] = field(default_factory=dict)  # of a type's operations
    dropped: dict[str, Binding] = field(default_factory=dict)  # is true where a result was cut
    modes: dict[str, Mode] = field(default_factory=dict)  # spellings that stand for one in a mode
    # The operations whose flags are judged, each with the expression for them if one is bound.
    flags: dict[str, str] = field(default_factory=dict)
    flag_recipes: dict[Binding, Binding] = field(default_factory=dict)  # by that of the results
    alternatives: dict[str, list[AlternativeBinding]] = field(default_factory=dict)
    # The function of each binding that only passes it the operands, in their order.
    plain_calls: dict[str, str] = field(default_factory=dict)
    unused: dict[str, set[str]] = field(default_factory=dict)  # names that a binding leaves out
    claims: dict[str, Claim] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    unbuilt: set[str] = field(default_factory=set)  # Those that are missing for a build error.
    errors: dict[str, str] = field(default_factory=dict)
    skipped: str = ""  # why nothing of it can run here
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)  # operations that the user named
    reread: set[str] = field(default_factory=set)  # edition 1 may have run other code for these
    command: str = ""  # the options that name this backend to `halfcheck explain`
    code_id: str = ""  # changes when the code does
    source_id: str = ""  # and when the way it is built or bound does
    origin: "tuple[Source, Request] | None" = None  # with its paths located
    files: set[Path] = field(default_factory=set)  # those of the user's that the compiler read
    folders: set[Path] = field(default_factory=set)  # A build elsewhere needs all that they hold.
    environment: dict[str, str] = field(default_factory=dict)  # the device that it runs on

    build_of: str = ""  # the backend of which this is another build
    optional: bool = False  # it may be skipped where this machine can't run it
    on_gpu: bool = False
    slow: bool = False
    may_be_unfit: bool = False  # only a trial call tells whether it takes our arguments at all
    case_limit: int | None = None  # for code too slow even for the edge cases
    sanitized: bool = False
    thread_rounding: RoundingClaim | None = None  # a rounding mode that this build may follow

    def tools(self) -> list[str]:
        """What builds it and runs it. A driver's release is no part of that."""
        notes = [note for note in self.notes if note.startswith(_TOOL_VERBS)]
        device = [f"{name} {text}" for name, text in self.environment.items() if name != "driver"]
        return [platform.machine(), *notes, *device]


def padded(rows: Any, width: int, xp: Any = np) -> Any:
    """With the last case repeated, up to a multiple of the width."""
    if not (more := -rows.shape[-1] % width):
        return rows
    return xp.concatenate([rows, xp.repeat(rows[..., -1:], more, axis=-1)], axis=-1)
