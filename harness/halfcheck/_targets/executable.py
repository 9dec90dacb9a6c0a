"""Any program: packed operands on stdin, packed results on stdout."""

import os
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import numpy as np
from cffi import FFI
from numpy.typing import NDArray

from halfcheck._build.compilers import describe_exit
from halfcheck._build.platforms import widen_pipe
from halfcheck._core.arrays import Results, bits_type
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets.arrays.calls import Convention, Numbers
from halfcheck._targets.backend import Evaluator, ExitError, WrongSizeError, padded

_PIPE_BYTES = 1 << 20
_NAP_SECONDS = 0.0003


@dataclass(frozen=True)
class ExecutableBinding:
    command: tuple[str, ...]
    shape: Convention | None = None
    lane_bits: int | None = None  # given, if the program is our glue, which can lay calls out

    def open(self, op: Op) -> Evaluator:
        return _Executable(op, self)


class _Executable(Evaluator):
    block = 1 << 22  # a process for each, since a program may read to the end before it answers

    def __init__(self, op: Op, recipe: ExecutableBinding) -> None:
        super().__init__(op, recipe.shape)
        self._command, self._lane_bits = recipe.command, recipe.lane_bits

    def evaluate(self, cases: NDArray[Any]) -> Results:
        whole = padded(cases, self.shape.width) if self.shape and self._lane_bits is None else cases
        results = np.empty(whole.shape[1], bits_type(self.op.result))
        self.call(list(whole), results)
        return results[: cases.shape[1]]

    def call(self, operands: list[NDArray[Any]], results: NDArray[Any]) -> None:
        rows = zip(self.op.in_call_order(operands), self.op.inputs, strict=True)
        fields = [np.ascontiguousarray(row, bits_type(port.format)) for row, port in rows]
        run_program(self._command, np.rec.fromarrays(fields) if fields[1:] else fields[0], results)

    def run_in(self, buffer: NDArray[Any], table: Numbers) -> None:
        if self._lane_bits is None:
            return super().run_in(buffer, table)
        head = np.array([len(table), len(buffer), self._lane_bits], np.int64)
        message = np.concatenate([head.view(np.uint8), table.ravel().view(np.uint8), buffer])
        run_program((*self._command[:-1], f"+{self._command[-1]}"), message, buffer)


def run_program(command: tuple[str, ...], records: NDArray[Any], results: NDArray[Any]) -> None:
    try:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise HalfcheckError(f"can't run {command[0]}: {error.strerror}") from None
    with process:
        assert process.stdin and process.stdout
        sent, received = records.view(np.uint8).data, results.view(np.uint8).data
        size = _exchange(process.stdin, sent, process.stdout, received)
        if too_long := size > results.nbytes:
            process.kill()
    if process.returncode and not too_long:
        raise ExitError(describe_exit(process.returncode))
    if size != results.nbytes:
        answered = f"more than {results.nbytes:,}" if too_long else f"{size:,}"
        raise WrongSizeError(
            f"the program answered {answered} bytes where {results.nbytes:,} were due, for "
            f"{len(results):,} cases. It must write {results.itemsize} for each, and no more."
        )


def _exchange(stdin: IO[bytes], records: memoryview, stdout: IO[bytes], results: memoryview) -> int:
    """Send the records and receive until the end, or one byte too many. Returns that size."""
    is_wide = False
    for pipe in (stdin, stdout):
        os.set_blocking(pipe.fileno(), False)
        is_wide |= widen_pipe(pipe, _PIPE_BYTES)
    size = 0
    while size <= len(results):
        readable, writable, _ = select.select([stdout], [] if stdin.closed else [stdin], [])
        moved = _send(stdin.fileno(), records) if writable else 0
        records = records[moved:]
        if not records:
            stdin.close()
        if readable:
            if not (received := os.readv(stdout.fileno(), [results[size:], bytearray(1)])):
                break
            size, moved = size + received, moved + received
        # Waking for each of the program's writes would cost more, unless it soon fills the pipe.
        if is_wide and moved < _PIPE_BYTES // 2:
            time.sleep(_NAP_SECONDS)
    return size


def _send(pipe: int, records: memoryview) -> int:
    """Returns how many bytes are done with."""
    if sys.platform == "linux":  # lend our pages to the pipe, which saves a copy
        ffi, libc = _libc()
        piece = ffi.new("struct iovec *", [ffi.from_buffer(records), len(records)])
        if (sent := libc.vmsplice(pipe, piece, 1, os.SPLICE_F_NONBLOCK)) > 0:
            return int(sent)
    try:
        return os.write(pipe, records)
    except BlockingIOError:
        return 0
    except BrokenPipeError:
        return len(records)


@cache
def _libc() -> tuple[Any, Any]:
    ffi = FFI()
    ffi.cdef(
        "struct iovec { char *base; size_t length; };"
        "ssize_t vmsplice(int pipe, const struct iovec *pieces, size_t count, unsigned flags);"
    )
    return ffi, ffi.dlopen(None)
