"""A backend is a name and a recipe for each operation. A worker process opens the recipe."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Part
from halfcheck._core.arrays import Cases, Results, Words, operand_type
from halfcheck._core.claims import Claim, RoundingClaim
from halfcheck._core.ops import Op
from halfcheck._core.tally import Tally
from halfcheck._oracle import Job


class CrashError(Exception):
    """The code under test failed on these cases."""

    is_fatal = False  # the worker can't be used again


class Evaluator(ABC):
    """Runs one operation of the code under test."""

    block = 1 << 17  # cases in one call: few enough to stay in the cache

    def __init__(self, op: Op) -> None:
        self.op = op

    @abstractmethod
    def evaluate(self, cases: NDArray[Any]) -> Results:
        """One row for each operand, in sort order and in any unsigned type."""

    def evaluate_rows(self, majors: Words | None, first: int, count: int) -> Results:
        """Consecutive values of the last operand, for each value of the other if there is one."""
        operands = np.empty((self.op.arity, count), operand_type(self.op))
        np.add(_counting(operands.dtype, count), operands.dtype.type(first), out=operands[-1])
        if majors is not None:
            operands = np.tile(operands, len(majors))
            operands[0].reshape(-1, count)[:] = majors[:, None]
        return self.evaluate(operands)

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
    def sweep(self, job: Job, part: Part) -> Tally: ...


class Recipe(Hashable, Protocol):
    def open(self, op: Op) -> Evaluator: ...


@dataclass(frozen=True)
class Legs:
    """Several of the backend's own operations, one after the other."""

    steps: tuple[tuple[Op, Recipe], ...]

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


@dataclass
class Backend:
    name: str
    stands_for: str = ""
    ops: list[Op] = field(default_factory=list)  # those to report, whether or not they can run
    recipes: dict[str, Recipe] = field(default_factory=dict)  # by operation or TABLE.MEMBER
    spellings: dict[str, dict[str, Recipe]] = field(default_factory=dict)  # of a type's operations
    dropped: dict[str, Recipe] = field(default_factory=dict)  # is true where a result was cut
    claims: dict[str, Claim] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    skipped: str = ""  # why nothing of it can run here
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)  # operations that the user named
    reread: set[str] = field(default_factory=set)  # edition 1 may have run other code for these
    command: str = ""  # the options that name this backend to `halfcheck explain`
    source_id: str = ""  # changes when the code does
    environment: dict[str, str] = field(default_factory=dict)  # the device that it runs on

    build_of: str = ""  # the backend of which this is another build
    optional: bool = False  # it may be skipped where this machine can't run it
    on_gpu: bool = False
    slow: bool = False
    may_be_unfit: bool = False  # only a trial call tells whether it takes our arguments at all
    case_limit: int | None = None  # for code too slow even for the hard set
    sanitized: bool = False
    thread_rounding: RoundingClaim | None = None  # a rounding mode that this build may follow
