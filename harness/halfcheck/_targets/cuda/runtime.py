"""Launching the kernels of `glue/kernels.cuh`. This runs in the one worker that holds the GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from halfcheck._core.function import CrashError, GpuError
from halfcheck._core.memory import Memory, aligned_bytes
from halfcheck._targets.cuda import guard_pages
from halfcheck._targets.cuda.linking import linked

THREADS = 256
_POINTERS = (
    *("job", "counts", "table"),  # the last is the oracle's row_table
    "wrong_rows",  # a flag for each value of a held operand
    *("operands", "results"),  # for arrays: `length` values of each operand, and of the result
)
_NUMBERS = (
    *("first", "count", "stride", "seed"),  # the strata of a Scatter, or of a Block's rows
    *("span_first", "span_count", "length", "per_thread", "lane_bits"),
)
_LAUNCH = np.dtype([(name, np.uint64) for name in (*_POINTERS, *_NUMBERS)])
LAUNCH_STRUCT = f"struct Launch {{ void *{', *'.join(_POINTERS)}; u64 {', '.join(_NUMBERS)}; }};\n"


@cache
def _cupy() -> Any:
    import cupy

    return cupy


@cache
def _module(path: str) -> Any:
    """Link the relocatable cubin, and load it."""
    cuda, cubin = _cupy().cuda, Path(path).read_bytes()
    _cupy().zeros(1)  # This makes the context.
    module = cuda.Module()
    module.load(linked(cuda, cubin))
    return module


class Kernels:
    """The kernels that were built for one operation."""

    def __init__(self, path: str, entry: str) -> None:
        self._entry, self.xp, self._module = entry, _cupy(), _module(path)

    @property
    def page_size(self) -> int:
        return guard_pages.page_size(self.xp)

    @contextmanager
    def copy_of(self, memory: Memory) -> Iterator[Any]:
        if len(memory.guard_pages):
            with guard_pages.copy_with_holes(self.xp, memory.buffer, memory.guard_pages) as copy:
                yield copy
            return
        copy = aligned_bytes(len(memory.buffer), self.xp)
        copy.set(memory.buffer)
        yield copy
        memory.buffer[:] = copy.get()

    def launch(self, kernel: str, threads: int, fields: dict[str, Any]) -> None:
        launch = np.zeros(1, _LAUNCH)
        for name, value in fields.items():
            launch[name] = value if isinstance(value, int) else value.data.ptr
        function = self._module.get_function(f"hc_{kernel}_{self._entry}")
        function((-(-threads // THREADS),), (THREADS,), (launch,))

    @contextmanager
    def watched(self) -> Iterator[None]:
        """After a fault the context is lost, so the worker must go too."""
        cuda = self.xp.cuda
        try:
            yield
        except (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError) as error:
            raise GpuError(str(error)) from None
        except CrashError as error:
            try:  # The text of a library's error does not tell whether the context is lost.
                cuda.runtime.deviceSynchronize()
            except cuda.runtime.CUDARuntimeError:
                raise GpuError(str(error)) from None
            raise
