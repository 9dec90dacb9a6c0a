"""The C and C++ compilers of this machine."""

from contextlib import suppress
from pathlib import Path
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from halfcheck._errors import HalfcheckError, UnavailableError

_CANDIDATES = {"c": ("CC", "cc", "gcc", "clang"), "c++": ("CXX", "c++", "g++", "clang++")}
# These messages mean that the machine failed, not that the code is wrong.
_MISHAP = re.compile(
    r"No space left|Disk quota|File (size limit|too large)|Input/output error|[Oo]ut of memory"
    r"|memory exhausted|Cannot allocate memory|(terminated with|due to) signal|signal terminated"
    r"|Too many open files|Resource temporarily unavailable"
)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str
    # The state of its files shows a change that leaves the version as it is, as to a wrapper.
    stamp: tuple[tuple[int, int], ...] = ()
    is_script: bool = False

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    def run(self, arguments: Sequence[str], source: str = "") -> subprocess.CompletedProcess[str]:
        """Run with `source` on stdin, and with messages in the form that we parse."""
        return subprocess.run(
            [*self.command, *arguments],
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},
        )

    def complaints(self, arguments: Sequence[str], source: str = "") -> str:
        """Return the compiler's errors, or "" if none. Raise if it could not finish."""
        done = self.run(arguments, source)
        if not done.returncode:
            return ""
        lines = done.stderr.splitlines()
        mishaps = [line for line in lines if _MISHAP.search(line) and " | " not in line]
        if mishaps or not lines or not 0 < done.returncode < 128:
            reason = mishaps[0].strip() if mishaps else describe_exit(done.returncode)
            raise HalfcheckError(f"the compiler did not finish: {reason}")
        return done.stderr


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    known = {number.value: number.name for number in signal.Signals}
    return f"killed by {known.get(-code, f'signal {-code}')}"


def find_compiler(language: str, command: str | None = None) -> Compiler:
    """Return the named compiler, else the one in $CC or $CXX, else the first on the PATH."""
    variable, *usual = _CANDIDATES[language]
    named = command or os.environ.get(variable)
    for words in [shlex.split(named)] if named else [[name] for name in usual]:
        if words and (path := shutil.which(words[0])):
            return _identify((path, *words[1:]), _stamp(words))
    sought = f"compiler {named!r} not found" if named else f"no {language.upper()} compiler found"
    raise UnavailableError(f"{sought}: install gcc and g++, or clang (apt install build-essential)")


def _stamp(words: Sequence[str]) -> tuple[tuple[int, int], ...]:
    programs = map(os.stat, filter(None, map(shutil.which, words)))
    return tuple((status.st_size, status.st_ctime_ns) for status in programs)


@cache
def _identify(command: tuple[str, ...], stamp: tuple[tuple[int, int], ...]) -> Compiler:
    is_script = False
    try:
        answer = Compiler(command, "").run(["--version"])
    except OSError as error:
        raise UnavailableError(f"{command[0]} can't be run: {error.strerror}") from None
    if answer.returncode or not answer.stdout:
        raise UnavailableError(f"{command[0]} is not a working compiler: install gcc or clang")
    with suppress(OSError), Path(command[0]).open("rb") as file:
        is_script = file.read(2) == b"#!"
    return Compiler(command, answer.stdout.splitlines()[0], stamp, is_script)


def is_named(language: str, command: str | None) -> bool:
    """Return whether the user chose the compiler, so that no other may replace it."""
    return bool(command or os.environ.get(_CANDIDATES[language][0]))
