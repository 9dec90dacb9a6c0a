"""Keeping the command's own memory small."""

import platform

from cffi import FFI

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Or glibc gives each thread a heap, and each keeps the large arrays that it has freed."""
    if platform.libc_ver()[0] == "glibc":
        ffi = FFI()
        ffi.cdef("int mallopt(int, int);")
        ffi.dlopen(None).mallopt(_M_ARENA_MAX, 1)  # type: ignore[attr-defined]
