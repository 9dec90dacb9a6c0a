"""Pages that can't be touched, so that a stray read ends the process."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from halfcheck._build.libraries import c_library
from halfcheck._core.arrays import Numbers

PAGE = mmap.PAGESIZE
_MPROTECT = "int mprotect(uintptr_t address, size_t size, int access);"


def page_aligned_bytes(size: int, slack: int) -> NDArray[np.uint8]:
    return np.frombuffer(mmap.mmap(-1, size + 2 * slack), np.uint8)[slack : slack + size]


@contextmanager
def closed(buffer: NDArray[np.uint8], pages: Numbers) -> Iterator[None]:
    """Close the pages at these offsets for as long as the block runs."""

    def allow(access: int) -> None:
        for offset in pages.tolist():
            ffi, libc = c_library(_MPROTECT)
            if libc.mprotect(buffer.__array_interface__["data"][0] + offset, PAGE, access):
                raise OSError(ffi.errno, "a guard page can't be set")

    allow(0)
    try:
        yield
    finally:
        allow(mmap.PROT_READ | mmap.PROT_WRITE)
