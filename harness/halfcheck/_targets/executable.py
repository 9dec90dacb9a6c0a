"""Any program: packed operands on stdin, packed results on stdout."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._build.compilers import describe_exit
from halfcheck._build.libraries import c_library
from halfcheck._build.platforms import widen_pipe
from halfcheck._core.arrays import bits_type
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.fp_state import Start, StateChange
from halfcheck._core.function import ExitError, Function, WrongSizeError
from halfcheck._core.memory import Memory
from halfcheck._core.ops import Op, Operands
from halfcheck._core.pages import PAGE
from halfcheck._errors import HalfcheckError
from halfcheck._targets.in_memory import InMemory

_PIPE_BYTES = 1 << 20
_NAP_SECONDS = 0.0003


@dataclass(frozen=True)
class ExecutableBinding:
    command: tuple[str, ...]
    convention: Convention | None = None
    lane_bits: int = 0
    is_our_glue: bool = False  # It can then lay out calls, and report its floating-point state.

    def open(self, op: Op) -> Function:
        function = _Executable(op, self)
        if op.takes_rows and self.is_our_glue:
            assert self.convention
            return InMemory(op, self.convention, function.call_compiled, None, function.watch_state)
        return function


class _Executable(Function):
    # Each batch starts a process, since a program may read to the end before it answers.
    batch_size = 1 << 22

    def __init__(self, op: Op, binding: ExecutableBinding) -> None:
        super().__init__(op, binding.convention)
        self._binding = binding
        self._state_mark, self._change = "", StateChange(0, 0)
        if binding.is_our_glue:
            self.width = 1  # Our glue pads the calls of array code itself.
            self.watch_state = self._watch

    def _watch(self, action: Callable[[], object], start: Start) -> StateChange | None:
        if start == "current":  # Each call has a new process.
            return None
        self._state_mark = "!" if start == "unusual" else "?"
        try:
            action()
        finally:
            self._state_mark = ""
        return self._change

    def _run(self, mark: str, records: NDArray[Any], results: NDArray[Any]) -> None:
        """Marks before the last word tell `serve.h` what is sent, and what is wanted back."""
        *words, last = self._binding.command
        command = *words, f"{self._state_mark}{mark}{last}"
        if not self._state_mark:
            return run_program(command, records, results)
        states = np.empty(2, np.uint32)
        run_program(command, records, states)
        self._change = StateChange(*states.tolist())

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        op = self.op
        if op.arity == 1:  # The array is in the form of records already.
            records = np.ascontiguousarray(inputs.arrays[0], bits_type(op.source))
        else:
            records = _records(op.inputs, len(inputs))
            for operand, array in zip(op.inputs, inputs.arrays, strict=True):
                records[operand.name] = array
        results = _records(op.outputs, len(inputs))
        self._run("", records.ravel(), results)
        return Batch(
            op.outputs, tuple(np.ascontiguousarray(results[each.name]) for each in op.outputs)
        )

    def call_each(self, memory: Memory) -> Batch | None:
        if not (self._binding.is_our_glue and self.convention):
            return super().call_each(memory)
        self.call_compiled(memory)
        return None

    def call_compiled(self, memory: Memory) -> None:
        table, buffer, guards = memory.table, memory.buffer, memory.guard_pages
        size = self.op.row_length if self.op.takes_rows else self._binding.lane_bits
        head = np.array([len(table), len(buffer), size, len(guards), PAGE], np.int64)
        numbers = np.concatenate([head, table.ravel(), guards])
        self._run("+", np.concatenate([numbers.view(np.uint8), buffer]), buffer)


def _records(operands: Operands, count: int) -> NDArray[Any]:
    """Allocate a packed record for each case."""
    return np.empty(count, [(each.name, bits_type(each.format), each.shape) for each in operands])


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
            f"the program answered {answered} bytes where {results.nbytes:,} were expected, for "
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


def _libc() -> tuple[Any, Any]:
    return c_library(
        "struct iovec { char *base; size_t length; };"
        "ssize_t vmsplice(int pipe, const struct iovec *pieces, size_t count, unsigned flags);"
    )
