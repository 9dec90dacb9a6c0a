"""halfcheck's own C, built on first use and loaded through cffi."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from halfcheck._build.cache import cached, cannot_execute, fingerprint
from halfcheck._build.compilers import find_compiler
from halfcheck._errors import HalfcheckError


def including(*paths: Path) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def load(ffi: Any, source: str, flags: Sequence[str], included: Iterable[Path]) -> Any:
    compiler = find_compiler("c")
    arguments = [*flags, "-std=gnu11", "-fPIC", "-shared", "-x", "c", "-", "-lm"]

    def build(folder: Path) -> None:
        if log := compiler.complaints([*arguments, "-o", str(folder / "library.so")], source):
            raise HalfcheckError(f"{compiler.version} can't build halfcheck's own C:\n{log}")

    texts = [path.read_bytes() for path in included]
    folder = cached(fingerprint(compiler, arguments, source, texts), build)
    try:
        return ffi.dlopen(str(folder / "library.so"))
    except OSError:
        raise cannot_execute() from None
