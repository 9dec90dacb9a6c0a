"""A function that runs in another Python environment, which needs NumPy and nothing else."""

import os
import pickle
import subprocess
from collections.abc import Sequence
from typing import Any

import numpy as np

from halfcheck._build.compilers import describe_exit
from halfcheck._core.function import FatalError
from halfcheck._core.memory import BOUNDARY
from halfcheck._targets.python import calling

_SERVE = "import runpy, sys; runpy.run_path(sys.argv.pop())['serve']()"
_ERRORS = {error.__name__: error for error in (calling.UnfitError, calling.RaisedError)}


class Remote:
    def __init__(self, python: str, description: tuple[object, ...]) -> None:
        # The pool puts halfcheck's own folder last, and other packages may lie beside it.
        inherited = os.environ.get("PYTHONPATH", "").rpartition(os.pathsep)[0]
        self._process = subprocess.Popen(
            [python, "-c", _SERVE, calling.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": inherited},
        )
        self._ask(description)

    def __call__(
        self, arrays: Sequence[Any], more: Sequence[Any] = (), xp: Any = np
    ) -> list[tuple[Any, str]]:
        sent = [
            (a.tobytes(), a.dtype.str, a.shape, a.__array_interface__["data"][0] % BOUNDARY)
            for a in arrays
        ]
        return [
            (np.frombuffer(data, dtype).reshape(shape) if data else np.empty(shape, dtype), name)
            for data, dtype, shape, name in self._ask(sent)
        ]

    def _ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin, 4)
            self._process.stdin.flush()
            error, reply = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise FatalError(describe_exit(self._process.wait())) from None
        if error:
            raise _ERRORS[error](reply)
        return reply
