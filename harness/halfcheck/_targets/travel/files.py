"""The user's files that a backend is made of."""

# ruff: noqa: PTH112, PTH113 (os.path answers no for a word that can be no path at all)

import inspect
import os
import re
import shlex
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from halfcheck._build.inputs import included_by
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.kinds import SOURCES
from halfcheck._targets.languages import node
from halfcheck._targets.python.modules import own_modules

# This finds an absolute path in a word of a command, as in /a, -I/a, @/a or -Wl,-rpath,/a.
PATH_IN_WORD = re.compile(r"(?!-D)(?:^(?:-[A-Za-z]+|@)?(?=/[^:]*$)(/.*)|(?<=[,=:])(/[^,:]*))")


def files_of(backend: Backend) -> list[Path]:
    """Return the absolute paths of a backend's files, except halfcheck's and the system's."""
    if not backend.origin or backend.origin.source.bundled:
        return []
    impl = backend.origin.source.impl
    named = [Path(a or b) for word in words_of(impl) for a, b in PATH_IN_WORD.findall(word)]
    folders = [*map(Path, impl.include), *(path for path in named if os.path.isdir(path))]
    queue = [*backend.files, *_of_target(impl), *(path for path in named if _is_own_file(path))]
    seen, found = set(), []
    while queue:
        path = queue.pop().absolute()
        if (plain := os.path.normpath(path)) in seen:
            continue
        seen.add(plain)
        # The code can't use a file that we can't read.
        if os.path.isfile(path) and os.access(path, os.R_OK):
            found.append(path)
            queue += [] if path in backend.files else _referred_to(path, folders)
    return sorted(found)


def words_of(impl: Implementation) -> list[str]:
    return [*(shlex.split(impl.target) if impl.exec else ()), *impl.cflags, *impl.runner]


def _is_own_file(path: Path) -> bool:
    return os.path.isfile(path) and str(path.parent) not in os.get_exec_path()


def _of_target(impl: Implementation) -> Iterator[Path]:
    for function in filter(callable, impl.bind.values()):
        file = getattr(inspect.getmodule(function), "__file__", None)
        installed = (sysconfig.get_path(name) for name in ("purelib", "platlib", "stdlib"))
        if file and not any(map(Path(file).is_relative_to, installed)):
            yield from own_modules(file)
    path = Path(impl.target)
    if impl.exec:
        return
    if not path.is_absolute():
        yield from own_modules(impl.target) if not impl.target.startswith("<") else ()
        return
    yield path


def _referred_to(path: Path, folders: list[Path]) -> Iterable[Path]:
    """Find what a file refers to when no compiler told us, as for a script that is run."""
    if path.suffix == ".py":
        return own_modules(str(path))
    if path.suffix in node.SCRIPTS:
        return node.files_of(path)
    if path.suffix in SOURCES:
        return included_by([path], folders)
    return []
