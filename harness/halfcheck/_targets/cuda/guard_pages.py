"""Memory on the GPU with holes in it, so that a stray read is an illegal access."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._build.libraries import declared
from halfcheck._core.arrays import Numbers
from halfcheck._errors import HalfcheckError

# These are from cuda.h. CuPy does not wrap the driver's calls for virtual memory.
_DECLARATIONS = """
typedef unsigned long long Address, Handle, Flags;
typedef struct { int type, id; } Location;
typedef struct { int type, handle_types; Location location; void *win32; char flags[8]; } Kind;
typedef struct { Location location; int flags; } Access;
int cuMemGetAllocationGranularity(size_t *, const Kind *, int);
int cuMemAddressReserve(Address *, size_t, size_t, Address, Flags);
int cuMemAddressFree(Address, size_t);
int cuMemCreate(Handle *, size_t, const Kind *, Flags);
int cuMemRelease(Handle);
int cuMemMap(Address, size_t, size_t, Handle, Flags);
int cuMemUnmap(Address, size_t);
int cuMemSetAccess(Address, size_t, const Access *, size_t);
"""
_PINNED, _ON_DEVICE, _READ_WRITE = 1, 1, 3


@cache
def _driver() -> tuple[Any, Any]:
    ffi = declared(_DECLARATIONS)
    return ffi, ffi.dlopen("libcuda.so.1")


def _check(status: int) -> None:
    if status:
        raise HalfcheckError(f"the GPU's driver gives no memory with guard pages (error {status})")


def _kind(xp: Any) -> Any:
    location = _ON_DEVICE, xp.cuda.Device().id
    return _driver()[0].new("Kind *", {"type": _PINNED, "location": location})


@cache
def page_size(xp: Any) -> int:
    ffi, driver = _driver()
    size = ffi.new("size_t *")
    _check(driver.cuMemGetAllocationGranularity(size, _kind(xp), 0))
    return int(size[0])


@contextmanager
def copy_with_holes(xp: Any, buffer: NDArray[np.uint8], holes: Numbers) -> Iterator[Any]:
    """Yield a copy on the GPU that lacks the pages at these offsets, and then copy it back."""
    (ffi, driver), kind, size = _driver(), _kind(xp), len(buffer)
    edges = sorted(holes.tolist())
    spans = zip([0, *(hole + page_size(xp) for hole in edges)], [*edges, size], strict=True)
    parts = [slice(start, stop) for start, stop in spans if start < stop]
    base, handle = ffi.new("Address *"), ffi.new("Handle *")
    access = ffi.new("Access *", [kind.location, _READ_WRITE])
    with ExitStack() as held:
        _check(driver.cuMemAddressReserve(base, size, 0, 0, 0))
        held.callback(driver.cuMemAddressFree, base[0], size)
        memory = xp.cuda.UnownedMemory(base[0], size, None, kind.location.id)
        copy = xp.ndarray(size, np.uint8, xp.cuda.MemoryPointer(memory, 0))
        for part in parts:
            address, length = base[0] + part.start, part.stop - part.start
            _check(driver.cuMemCreate(handle, length, kind, 0))
            held.callback(driver.cuMemRelease, handle[0])
            _check(driver.cuMemMap(address, length, 0, handle[0], 0))
            held.callback(driver.cuMemUnmap, address, length)
            _check(driver.cuMemSetAccess(address, length, access, 1))
            copy[part].set(buffer[part])
        yield copy
        xp.cuda.Device().synchronize()
        for part in parts:
            buffer[part] = copy[part].get()
