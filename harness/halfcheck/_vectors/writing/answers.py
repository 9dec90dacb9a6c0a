"""A backend's results, for a file."""

from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.batch import Batch
from halfcheck._core.function import CrashError
from halfcheck._errors import HalfcheckError
from halfcheck._runner import tasks
from halfcheck._runner.pool import HangError
from halfcheck._runner.subject import Callee

_BLOCK = 1 << 16
_SWEEP = 1 << 22
_MAX_RANGES = 1 << 25


class Staircase(NamedTuple):
    """A step function, in which each result holds from its input up to the next one."""

    firsts: Words
    results: Words


def from_backend(callee: Callee, inputs: Batch) -> Batch:
    name, op, guard = callee.backend.name, callee.op, callee.guard()
    outputs = guard.evaluate(inputs).outputs
    for failure in guard.failures:
        call = callee.spec.checkers()[0].example(Batch.of_case(op.inputs, failure.case), None).call
        raise HalfcheckError(f"{name} gives no result for {op.name} {call}: {failure.detail}")
    return outputs


def staircase_from_backend(callee: Callee) -> Staircase:
    """Run all 2^32 inputs."""
    context, backend, op = callee.context, callee.backend, callee.op
    guard, parts, total = callee.guard(), [], 0
    with context.progress(f"{backend.name} {op.name}", 1 << 32) as advance:
        for first in range(0, 1 << 32, _SWEEP):
            try:
                parts.append(guard.call(_sweep, _SWEEP, first))
            except (CrashError, HangError) as error:
                reason = str(error) or "it hung"
                raise HalfcheckError(f"{backend.name} fails on {op.name}: {reason}") from None
            if (total := total + len(parts[-1].firsts)) > _MAX_RANGES:
                raise HalfcheckError(f"{backend.name} {op.name} has over {_MAX_RANGES:,} ranges")
            advance(_SWEEP)
    return _joined(parts)


def _sweep(code: tasks.Code, start: int) -> Staircase:
    """Run a stretch of inputs in the worker, so that only the steps are sent back."""
    function, parts = tasks.functions(code)[0], []
    for first in range(start, start + _SWEEP, 4 * _BLOCK):
        got = function.evaluate_range(None, first, 4 * _BLOCK)
        changes = np.append(0, np.flatnonzero(got[1:] != got[:-1]) + 1)
        parts.append(Staircase(changes.astype(np.uint64) + first, got[changes].astype(np.uint64)))
    return _joined(parts)


def _joined(parts: list[Staircase]) -> Staircase:
    firsts, results = (np.concatenate(column) for column in zip(*parts, strict=True))
    changed = np.append(True, results[1:] != results[:-1])
    return Staircase(firsts[changed], results[changed])
