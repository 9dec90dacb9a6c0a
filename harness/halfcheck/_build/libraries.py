"""halfcheck's own C, built on first use and loaded through cffi."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from halfcheck._build.cache import cached, cannot_execute, fingerprint
from halfcheck._build.compilers import find_compiler
from halfcheck._errors import HalfcheckError


def load(ffi: Any, source: Path, flags: Sequence[str], included: Iterable[Path]) -> Any:
    compiler = find_compiler("c")
    arguments = [*flags, "-std=gnu11", "-fPIC", "-shared", str(source), "-lm"]

    def build(folder: Path) -> None:
        if log := compiler.complaints([*arguments, "-o", str(folder / "library.so")]):
            raise HalfcheckError(f"{compiler.version} can't build {source.name}:\n{log}")

    texts = [path.read_bytes() for path in (source, *included)]
    folder = cached(fingerprint(compiler, arguments, texts), build)
    try:
        return ffi.dlopen(str(folder / "library.so"))
    except OSError:
        raise cannot_execute() from None
