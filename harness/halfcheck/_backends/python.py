"""Python functions, on NumPy arrays or on one case at a time."""

import importlib
import importlib.util
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._backends.backend import CrashError, Evaluator
from halfcheck._core.arrays import Results, bits_type, operand_type
from halfcheck._core.formats import BOOL, Format, IntFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.environment import Environment


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


@cache
def _imported(target: str) -> tuple[Any, Environment]:
    """The module, and the floating-point state that importing it leaves behind."""
    environment = Environment()
    try:
        with environment:
            if not target.endswith(".py"):
                sys.path.insert(0, "")
                return importlib.import_module(target), environment
            sys.path.insert(0, str(Path(target).parent))
            name = f"halfcheck_target_{_imported.cache_info().currsize}"
            spec = importlib.util.spec_from_file_location(name, target)
            assert spec and spec.loader
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            # From the text, since cached bytecode can outlive an edit made within a second.
            exec(compile(Path(target).read_bytes(), target, "exec"), vars(module))
            return module, environment
    except (Exception, SystemExit) as error:
        raise HalfcheckError(f"importing {Path(target).name} failed: {_describe(error)}") from None


@dataclass(frozen=True)
class PythonRecipe:
    target: str
    function: str | bytes  # its name in the target, or the function itself, pickled
    is_factory: bool = False  # the function takes an operation's name and returns the real one
    scalar: bool = False
    state: str = "default"

    def load(self, op: Op) -> tuple[Callable[..., Any], Environment]:
        if isinstance(self.function, bytes):
            environment = Environment()
            with environment:
                function = pickle.loads(self.function)
        else:
            module, environment = _imported(self.target)
            try:
                function = reduce(getattr, self.function.split("."), module)
            except AttributeError:
                raise HalfcheckError(f"{Path(self.target).name} has no {self.function}") from None
        return function(op.name) if self.is_factory else function, environment.in_state(self.state)

    def open(self, op: Op) -> Evaluator:
        return _Function(op, *self.load(op), self.scalar)


@cache
def value_type(fmt: Format) -> np.dtype[Any]:
    """Narrow floats arrive as raw bits, and all else as itself."""
    if fmt == BOOL:
        return np.dtype(np.bool_)
    if isinstance(fmt, IntFormat):
        return np.dtype(f"{'i' if fmt.signed else 'u'}{fmt.size}")
    return np.dtype(f"{'u' if is_narrow(fmt) else 'f'}{fmt.size}")


def call_on_arrays(op: Op, function: Callable[..., Any], operands: Any, xp: Any) -> Any:
    """The results' bits. `xp` is numpy or cupy."""
    rows = [
        row.astype(bits_type(port.format), copy=False).view(value_type(port.format))
        for row, port in zip(operands, op.sorted_inputs, strict=True)
    ]
    try:
        returned = function(*op.in_call_order(rows))
    except (Exception, SystemExit) as error:
        raise CrashError(_describe(error)) from None
    return _result_bits(op, xp.asarray(returned), operands.shape[1], xp)


def _result_bits(op: Op, results: Any, count: int, xp: Any) -> Any:
    fmt, kind = op.result, results.dtype.kind
    if results.shape != (count,):
        raise HalfcheckError(f"the function returned shape {results.shape} for {count:,} cases")
    if not results.dtype.isnative:
        results = results.astype(results.dtype.newbyteorder("="))
    if fmt == BOOL and kind in "biu":
        return (results != 0).view(np.uint8)
    if kind in "fV" and not isinstance(fmt, IntFormat):
        if results.itemsize == fmt.size:
            return xp.ascontiguousarray(results).view(bits_type(fmt))
        if not is_narrow(fmt):
            converted = results.astype(value_type(fmt))
            if ((converted == results) | (results != results)).all():
                return converted.view(bits_type(fmt))
    if kind in "biu" and (isinstance(fmt, IntFormat) or results.itemsize >= fmt.size):
        bits = xp.ascontiguousarray(results.astype(bits_type(fmt), copy=False))
        width = 8 * fmt.size
        # Cutting a wider value down to size could make a wrong result look right.
        if results.itemsize <= fmt.size or op.to_integer:
            return bits
        if int(results.min()) >= -(1 << width - 1) and int(results.max()) < 1 << width:
            return bits
        raise CrashError(f"returned a value that does not fit in {width} bits")
    wanted = "raw bits" if is_narrow(fmt) else f"{fmt.name} values"
    raise HalfcheckError(f"the function returned {results.dtype}, where {op.name} gives {wanted}")


class _Function(Evaluator):
    block = 1 << 17

    def __init__(
        self, op: Op, function: Callable[..., Any], environment: Environment, scalar: bool
    ) -> None:
        super().__init__(op)
        self._environment = environment
        self._function = _case_by_case(op, function) if scalar else function

    def evaluate(self, cases: NDArray[Any]) -> Results:
        if cases.itemsize == operand_type(self.op).itemsize == 8:
            cases = cases.copy()  # the function may write to its arguments
        with np.errstate(all="ignore"), self._environment:
            return np.asarray(call_on_arrays(self.op, self._function, cases, np))


def _case_by_case(op: Op, function: Callable[..., Any]) -> Callable[..., Any]:
    def on_arrays(*operands: NDArray[Any]) -> NDArray[Any]:
        results = list(map(function, *(row.tolist() for row in operands)))
        if all(isinstance(result, int) for result in results) and op.result.bits == 64:
            return np.array([result & op.result.mask for result in results], np.uint64)
        return np.array(results)

    return on_arrays


@dataclass(frozen=True)
class ReferenceRecipe:
    rules: Rules

    def open(self, op: Op) -> Evaluator:
        return _Reference(op, self.rules)


class _Reference(Evaluator):
    def __init__(self, op: Op, rules: Rules) -> None:
        super().__init__(op)
        self._rules = rules

    def evaluate(self, cases: NDArray[Any]) -> Results:
        op, reference = self.op, self.op.family.reference
        calls = zip(*op.in_call_order(cases.tolist()), strict=True)
        results = [reference(op, operands, self._rules).bits for operands in calls]
        return np.array(results, bits_type(op.result))
