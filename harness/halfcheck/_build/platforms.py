"""What differs between Linux and macOS, and between x86 and Arm."""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from halfcheck._build.libraries import c_library
from halfcheck._errors import HalfcheckError

LIBRARY_PATH = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


@dataclass(frozen=True)
class Linker:
    """The flags that one linker needs for each purpose."""

    strict: tuple[str, ...]  # These refuse undefined symbols, except those of unused code.
    lenient: tuple[str, ...]  # These allow undefined symbols again.
    static: tuple[str, ...]  # These link statically, if the system allows it.
    trace: tuple[str, ...]  # These print every file that is read, whether or not it is needed.


GNU = Linker(
    strict=("-Wl,--gc-sections,--no-undefined",),
    lenient=("-Wl,-z,undefs",),
    static=("-static",),
    trace=("-Wl,-t",),
)
APPLE = Linker(
    strict=("-Wl,-dead_strip",),
    lenient=("-Wl,-undefined,dynamic_lookup",),
    static=(),
    trace=("-Wl,-t,-all_load",),  # Apple's linker names an archive only if it loads a member.
)

# Apple's linker lists each undefined symbol, and below it the functions that need it.
_UNDEFINED = re.compile(r'(?m)^  "?(\S.*?)"?, referenced from:\n((?: {4,}.*\n)*)')
_REFERRER = re.compile(r"(?m)^ +(.+) in .+\.o\)?$")
_NO_LIBRARY = re.compile(r"(?m)^ld: library (?:not found for -l(.+)|'(.+)' not found)$")
_NOT_FOR_DYLD = re.compile(r"incompatible architecture|not (a|valid) mach-o file")


def linker_for(macros: str) -> Linker:
    """Choose the linker by the compiler's macros, since it may build for another system."""
    return APPLE if "\n#define __APPLE_CC__ " in macros else GNU


def own_linker() -> Linker:
    return APPLE if sys.platform == "darwin" else GNU


def in_gnu_words(log: str) -> str:
    """Rewrite the messages of Apple's linker in a compiler's log as GNU's linker words them."""

    def undefined(found: re.Match[str]) -> str:
        error = f"ld: undefined reference to `{_c_name(found[1])}'\n"
        users = (f"ld: in function `{_c_name(name)}':\n" for name in _REFERRER.findall(found[2]))
        return "".join(user + error for user in users) or error

    return _NO_LIBRARY.sub(r"ld: cannot find -l\1\2", _UNDEFINED.sub(undefined, log))


def _c_name(symbol: str) -> str:
    """Remove Mach-O's leading underscore. Demangling has already removed it from C++ names."""
    return symbol.removeprefix("_") if symbol.isidentifier() else symbol


def exported_functions(library: Path) -> list[str]:
    """List a library's functions. The list is empty if nm is missing or can't read the file."""
    if not shutil.which("nm"):
        return []
    for flag, prefix in (("-D", ""), ("-g", "_")):  # nm refuses -D for a Mach-O file.
        done = subprocess.run(["nm", flag, library], capture_output=True, text=True)
        if not done.returncode:
            return re.findall(rf" T {prefix}(\w+)", done.stdout)
    return []


def is_for_another_machine(library: str, reason: str) -> bool:
    """Return whether the loader refused a library because it is for another architecture.

    In that case glibc's loader says that there is no such file.
    """
    said = reason.startswith(f"{library}: cannot open") or _NOT_FOR_DYLD.search(reason)
    return bool(said) and Path(library).is_file()


def loaded_libraries() -> set[str]:
    """Return the paths of this process's native code and, on Linux, of its children's."""
    if sys.platform == "darwin":
        return _dyld_images()
    tasks, found = Path("/proc/self/task"), set[str]()
    children = (pid for file in tasks.glob("*/children") for pid in file.read_text().split())
    for process in ("self", *children):
        with suppress(OSError):
            maps = Path(f"/proc/{process}/maps").read_text()
            found.update(re.findall(r"(?m)^\S+ ..x. [^/\n]*(/.*)", maps))
    return found


def _dyld_images() -> set[str]:
    ffi, dyld = c_library(
        "uint32_t _dyld_image_count(void); const char *_dyld_get_image_name(uint32_t);"
    )
    names = map(dyld._dyld_get_image_name, range(dyld._dyld_image_count()))
    return {os.path.realpath(os.fsdecode(ffi.string(name))) for name in names if name}


def is_x86() -> bool:
    return platform.machine() == "x86_64"


def is_arm() -> bool:
    return platform.machine() in ("aarch64", "arm64")


def native_flag() -> str:
    """Return the flag that builds for this processor.

    On Arm, clang refuses -march=native or leaves features out.
    """
    return "-mcpu=native" if is_arm() else "-march=native"


def widen_pipe(pipe: IO[bytes], size: int) -> bool:
    """Try to enlarge a pipe, and return whether that worked.

    Only Linux can do it, and only speed depends on it.
    """
    if sys.platform != "linux":
        return False
    try:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)
    except OSError:
        return False
    return True


def keep_freed_memory() -> None:
    """Otherwise glibc hands large arrays back to the system, and the next ones fault in anew."""
    _set_malloc_option(_M_MMAP_THRESHOLD, 32 << 20)
    _set_malloc_option(_M_TRIM_THRESHOLD, 64 << 20)


def share_one_heap() -> None:
    """Otherwise glibc gives each thread a heap, and each keeps the arrays that it has freed."""
    _set_malloc_option(_M_ARENA_MAX, 1)


def _set_malloc_option(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        with suppress(HalfcheckError):  # Only speed depends on it, so it need not have a cache.
            c_library("int mallopt(int, int);")[1].mallopt(option, value)
