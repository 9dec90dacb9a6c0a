"""halfcheck's own C, built on first use and loaded through cffi."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import _cffi_backend

from halfcheck._build.cache import cached, cannot_execute, digest_of, fingerprint
from halfcheck._build.compilers import find_compiler
from halfcheck._errors import HalfcheckError


def declared(declarations: str) -> Any:
    """Return a new cffi FFI that knows these declarations.

    Parsing them takes longer than most checks, so cffi's own translation is kept.
    """

    def build(folder: Path) -> None:
        from cffi import FFI
        from cffi.recompiler import make_py_source

        ffi = FFI()
        ffi.cdef(declarations)
        make_py_source(ffi, "declarations", str(folder / "declarations.py"))

    folder = cached(fingerprint(declarations, _cffi_backend.__version__), build)
    module: dict[str, Any] = {}
    exec((folder / "declarations.py").read_text(), module)
    return module["ffi"]


@cache
def c_library(declarations: str) -> tuple[Any, Any]:
    """Return an FFI, and these functions of the C library."""
    ffi = declared(declarations)
    return ffi, ffi.dlopen(None)


def including(*paths: Path) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def load(ffi: Any, source: str, flags: Sequence[str], included: Iterable[Path]) -> Any:
    compiler = find_compiler("c")
    arguments = [*flags, "-std=gnu11", "-fPIC", "-shared", "-x", "c", "-", "-lm"]

    def build(folder: Path) -> None:
        if log := compiler.complaints([*arguments, "-o", str(folder / "library.so")], source):
            raise HalfcheckError(f"{compiler.version} can't build halfcheck's own C:\n{log}")

    texts = digest_of(path.read_bytes() for path in included)
    folder = cached(fingerprint(compiler, arguments, source, texts), build)
    try:
        return ffi.dlopen(str(folder / "library.so"))
    except OSError:
        raise cannot_execute() from None
