"""Any program: packed operands on stdin, packed results on stdout."""

import contextlib
import fcntl
import signal
import subprocess
from dataclasses import dataclass
from threading import Thread
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._backends.backend import CrashError, Evaluator, Results
from halfcheck._errors import HalfcheckError
from halfcheck._ops import Op
from halfcheck._oracle.arrays import bits_type


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    known = {number.value: number.name for number in signal.Signals}
    return f"killed by {known.get(-code, f'signal {-code}')}"


@dataclass(frozen=True)
class ExecutableRecipe:
    command: tuple[str, ...]

    def open(self, op: Op) -> Evaluator:
        return _Executable(op, self.command)


class _Executable(Evaluator):
    block = 1 << 22  # a process for each, since a program may read to the end before it answers

    def __init__(self, op: Op, command: tuple[str, ...]) -> None:
        super().__init__(op)
        self._command = command

    def evaluate(self, cases: NDArray[Any]) -> Results:
        in_call_order = cases[::-1] if self.op.is_division else cases
        records = np.ascontiguousarray(in_call_order.T, bits_type(self.op.source))
        results = np.empty(len(records), bits_type(self.op.result))
        try:
            process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise HalfcheckError(f"can't run {self._command[0]}: {error.strerror}") from None
        with process:
            assert process.stdin and process.stdout
            for pipe in (process.stdin, process.stdout):
                with contextlib.suppress(OSError, AttributeError):  # only a matter of speed
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
            feeder = Thread(target=_feed, args=(process.stdin, records))
            feeder.start()
            size = process.stdout.readinto(results.data.cast("B"))  # type: ignore[attr-defined]
            if too_long := process.stdout.read(1):
                process.kill()
            feeder.join()
        if process.returncode and not too_long:
            raise CrashError(describe_exit(process.returncode))
        if too_long or size != results.nbytes:
            answered = f"more than {size:,}" if too_long else f"{size:,}"
            raise HalfcheckError(
                f"the program answered {answered} bytes where {results.nbytes:,} were due, for "
                f"{len(results):,} cases. It must write {results.itemsize} for each, and no more."
            )
        return results


def _feed(pipe: IO[bytes], records: NDArray[Any]) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.write(records.data.cast("B"))
