"""The C and C++ compilers of this machine."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from halfcheck._errors import UnavailableError

_CANDIDATES = {"c": ("CC", "cc", "gcc", "clang"), "c++": ("CXX", "c++", "g++", "clang++")}


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str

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


def find_compiler(language: str, command: str | None = None) -> Compiler:
    """The named compiler, or else the one in $CC or $CXX, or else the first on the PATH."""
    variable, *usual = _CANDIDATES[language]
    named = command or os.environ.get(variable)
    for words in [shlex.split(named)] if named else [[name] for name in usual]:
        if words and (path := shutil.which(words[0])):
            return _identify((path, *words[1:]))
    sought = f"compiler {named!r} not found" if named else f"no {language.upper()} compiler found"
    raise UnavailableError(f"{sought}: install gcc and g++, or clang (apt install build-essential)")


@cache
def _identify(command: tuple[str, ...]) -> Compiler:
    try:
        answer = Compiler(command, "").run(["--version"])
    except OSError as error:
        raise UnavailableError(f"{command[0]} can't be run: {error.strerror}") from None
    if answer.returncode or not answer.stdout:
        raise UnavailableError(f"{command[0]} is not a working compiler: install gcc or clang")
    return Compiler(command, answer.stdout.splitlines()[0])


@cache
def host_features(compiler: Compiler) -> frozenset[str]:
    """Instruction sets of this processor as the compiler names them, such as f16c and avx2."""
    macros = compiler.run(["-march=native", "-dM", "-E", "-x", "c", "-"]).stdout
    return frozenset(line.split()[1].strip("_").lower() for line in macros.splitlines())
