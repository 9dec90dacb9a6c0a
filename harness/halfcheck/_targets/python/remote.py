"""A function that runs in another Python environment, which needs NumPy and nothing else."""

import pickle
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from halfcheck._build.compilers import describe_exit
from halfcheck._core.fp_state import Start, StateChange
from halfcheck._core.function import FatalError
from halfcheck._core.memory import BOUNDARY
from halfcheck._targets.python import calling

_SERVE = "import runpy, sys; runpy.run_path(sys.argv.pop())['serve']()"
_ERRORS = {error.__name__: error for error in (calling.UnfitError, calling.RaisedError)}


def _packed(array: Any) -> tuple[Any, ...]:
    offset = array.__array_interface__["data"][0] % BOUNDARY
    return array.tobytes(), array.dtype.str, array.shape, offset


def _unpacked(data: bytes, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.frombuffer(data, dtype).reshape(shape) if data else np.empty(shape, dtype)


class Remote:
    def __init__(self, python: str, description: tuple[object, ...]) -> None:
        self._process = subprocess.Popen(
            [python, "-c", _SERVE, calling.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._state = 0
        self._ask(description)
        self._first_state = self._state

    def __call__(
        self, calls: Sequence[Sequence[Any]], layout: str, more: Sequence[Any] = (), xp: Any = np
    ) -> list[list[tuple[Any, str]]]:
        results, changed = self._ask((layout, [list(map(_packed, call)) for call in calls]))
        for array, data in zip(calls[0], changed, strict=True):
            if data is not None:
                array[...] = np.frombuffer(data, array.dtype).reshape(array.shape)
        return [[(_unpacked(*each), name) for *each, name in own] for own in results]

    def watch(self, action: Callable[[], object], start: Start) -> StateChange | None:
        """Python alone can read the state, but can't set it."""
        if start != "current":
            return None
        action()
        return StateChange(self._first_state, self._state)

    def _ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin, 4)
            self._process.stdin.flush()
            error, reply, self._state = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise FatalError(describe_exit(self._process.wait())) from None
        if error:
            raise _ERRORS[error](reply)
        return reply
