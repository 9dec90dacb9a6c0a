"""Running a Python function in a worker."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from halfcheck._core.arrays import bits_type, operand_type
from halfcheck._core.formats import FloatFormat, is_narrow
from halfcheck._core.ops import Op, Operand
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.environment import Environment
from halfcheck._targets.arrays.calls import POISON, SLACK, Convention, aligned_bytes
from halfcheck._targets.backend import CrashError, Evaluator, padded
from halfcheck._targets.python import calling
from halfcheck._targets.python.remote import Remote
from halfcheck._targets.python.results import float32_values, result_bits, value_type


@cache
def _environment_of(target: object) -> Environment:
    """The floating-point state that importing it leaves behind."""
    return Environment()


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except calling.UnfitError as error:
        raise HalfcheckError(str(error)) from None
    except calling.RaisedError as error:
        raise CrashError(str(error)) from None


@dataclass(frozen=True)
class PythonBinding:
    target: str
    function: str | bytes  # its name or an expression in the target, or the function, pickled
    is_factory: bool = False  # the function takes an operation's name and returns the real one
    state: str = "default"
    tensors: str | None = None
    python: str | None = None
    shape: Convention | None = None
    as_values: bool = False  # pass narrow floats as float32, to see whether it expects numbers

    def open(self, op: Op, xp: Any = np) -> "Function":
        return Function(op, self, xp)


class Loaded:
    """The user's function, here or in its own environment, with its own floating-point state."""

    def __init__(
        self, recipe: PythonBinding, op: Op, parameters: list[str], how: tuple[Any, ...]
    ) -> None:
        """`how` is what `calling.Function` takes after the function."""
        text = recipe.function
        made_for = op.name if recipe.is_factory else ""
        environment = _environment_of(recipe.target if isinstance(text, str) else text)
        self._function: Remote | calling.Function
        with _failures():
            if recipe.python:
                description = recipe.target, text, parameters, made_for, *how
                self._function = Remote(recipe.python, description)
            else:
                with environment:
                    found = (
                        calling.bound(recipe.target, text, parameters)
                        if isinstance(text, str)
                        else pickle.loads(text)
                    )
                    self._function = calling.Function(found(made_for) if made_for else found, *how)
        self._environment = environment.in_state(recipe.state)

    def __call__(self, arrays: list[Any], more: list[Any], xp: Any) -> list[tuple[Any, str]]:
        with _failures(), self._environment:
            return self._function(arrays, more, xp)


class Function(Evaluator):
    def __init__(self, op: Op, recipe: PythonBinding, xp: Any) -> None:
        super().__init__(op, recipe.shape)
        self._recipe, self._xp, self._takes_y = (
            recipe,
            xp,
            bool(recipe.shape and recipe.shape.writes),
        )
        text = recipe.function
        # A name or a lambda gets y; an expression may use the count too.
        self._takes_count = (
            isinstance(text, str)
            and self._takes_y
            and calling.is_expression(text, [*op.operand_names, "y"])
        )
        parameters = [*op.operand_names, "y", "count"] if self._takes_y else op.operand_names
        how = (
            recipe.tensors,
            [port.format.name for port in (*op.inputs, *op.outputs)],
            not recipe.shape,
        )
        self._function = Loaded(recipe, op, parameters, how)
        self._has_64_bits = operand_type(op).itemsize == 8

    def evaluate(self, cases: Any) -> Any:
        xp, count, shape = self._xp, cases.shape[1], self.shape
        if self._has_64_bits and cases.itemsize == 8:
            cases = cases.copy()  # the function may write to its arguments
        whole = padded(cases, shape.width, xp) if shape else cases
        step = (shape and shape.lanes) or whole.shape[1]
        parts = [
            self._results(list(whole[:, i : i + step])) for i in range(0, whole.shape[1], step)
        ]
        return (xp.concatenate(parts) if parts[1:] else parts[0])[:count]

    def call(self, operands: list[Any], results: Any) -> None:
        results[:] = self._results(operands, results)

    def _results(self, operands: list[Any], y: Any = None) -> Any:
        op, xp, count = self.op, self._xp, len(operands[0])
        arrays = list(map(self._operand, op.inputs, op.in_call_order(operands)))
        if self._takes_y:
            if y is None:
                memory = xp.full(count * op.result.size + 2 * SLACK, POISON, np.uint8)
                y = memory[SLACK:-SLACK].view(bits_type(op.result))
            arrays.append(y.view(value_type(op.result)))
        (returned,) = self._function(arrays, [count] if self._takes_count else [], xp)
        typed = bool(self._recipe.tensors)
        return y if self._takes_y else result_bits(op, *returned, count, xp, typed)

    def _operand(self, port: Operand, row: Any) -> Any:
        fmt = port.format
        if self._recipe.as_values and isinstance(fmt, FloatFormat) and is_narrow(fmt):
            return self._xp.asarray(float32_values(fmt))[row]
        row = row.astype(bits_type(fmt), copy=False).view(value_type(fmt))
        align = self.shape.align if self.shape and self._xp is np else 1
        if align > 1 and row.__array_interface__["data"][0] % align:
            row, source = aligned_bytes(row.nbytes).view(row.dtype), row
            row[:] = source
        return row
