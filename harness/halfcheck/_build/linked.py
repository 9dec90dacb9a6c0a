"""Which files a link reads. The linker is asked, since it alone knows how it searches."""

import os
import re
import secrets
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from halfcheck._build.cache import file_digest
from halfcheck._build.compilers import Compiler
from halfcheck._build.platforms import Linker

_SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|C)")
_ADDS_NO_FILE = re.compile(r"-shared|-lm|-[IDO].*|-std=.*|-m[\w.=+-]+|-ffp-contract=\w+")
_RUNTIME = re.compile(
    r"lib(c|m|mvec|gcc|stdc\+\+|c\+\+|pthread)[-_.]|[Sr]?crt|ld-"
    r"|libclang_rt\.osx|.*\.tbd$"  # MacOS has only stubs of its libraries.
)


def linked_files(
    compiler: Compiler, linker: Linker, language: str, flags: Sequence[str]
) -> dict[Path, str]:
    """Return every file that these flags name or link, with its digest.

    Where that can't be known, a digest is random, so that no earlier build is taken for this one.
    """
    is_bare = len(compiler.command) == 1 and not compiler.is_script
    if is_bare and all(map(_ADDS_NO_FILE.fullmatch, flags)) and "LIBRARY_PATH" not in os.environ:
        return {}  # It reads only the compiler's own runtime, and the system's shared libraries.
    # Sources would be compiled for nothing: the preprocessor already reads them.
    kept = [flag for flag in flags if not _SOURCE.fullmatch(flag)]
    with tempfile.TemporaryDirectory() as scratch:
        arguments = ["-x", language, "-", "-x", "none", *kept, *linker.trace]
        done = compiler.run([*arguments, "-o", f"{scratch}/empty"], "int main(void) {}")
    # Members appear as archive(member), archive[2](member) or (archive)member, and libraries as
    # -lname (path).
    traced = [word.strip() for word in re.split(r"(?:\[\d+\])?\(|[)\n]", done.stdout)]
    named = [word.removeprefix("@") for flag in flags for word in (flag, *re.split("[,=]", flag))]
    paths = dict.fromkeys(Path(word) for word in [*traced, *done.stdout.splitlines(), *named])
    found = {path: _digest(path) for path in paths if _is_file(path)}
    return found if done.stdout else found | {Path("unknown"): secrets.token_hex()}


def users_own(files: dict[Path, str]) -> dict[Path, str]:
    """Return the user's own files, leaving out the C and C++ runtime of this machine."""
    return {p: digest for p, digest in files.items() if p.is_file() and not _RUNTIME.match(p.name)}


def search_flags(files: dict[Path, str]) -> list[str]:
    """Return rpath flags, so that the shared libraries that were linked are the ones loaded."""
    shared = [path for path in users_own(files) if {".so", ".dylib"} & set(path.suffixes)]
    folders = dict.fromkeys(str(path.absolute().parent) for path in shared)
    return [word for folder in folders for word in ("-Xlinker", "-rpath", "-Xlinker", folder)]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # The flag is too long to be a file name.
        return False


def _digest(path: Path) -> str:
    status = path.stat()
    return _digest_as_of(path.absolute(), status.st_ino, status.st_size, status.st_ctime_ns)


@cache
def _digest_as_of(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        is_thin = file.read(7) == b"!<thin>"  # A thin archive holds only its members' names.
    return secrets.token_hex() if is_thin else file_digest(path)
