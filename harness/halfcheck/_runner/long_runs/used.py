"""The files that code is seen to use as it runs: modules, libraries and what Python reads."""

import os
import re
import sys
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from halfcheck._build.cache import cache_root, file_digest, fingerprint
from halfcheck._build.platforms import loaded_libraries
from halfcheck._core.function import CrashError
from halfcheck._core.inputs import Effort
from halfcheck._errors import HalfcheckError
from halfcheck._runner.guard import Guard
from halfcheck._runner.pool import HangError, Home, Pool
from halfcheck._runner.tasks import Code
from halfcheck._targets.backend import Backend

_SECONDS = 60.0
_CASES = 256
_SYSTEM = (
    *(Path("/usr", name) for name in ("lib", "lib64", "bin", "share", "local")),
    *(Path("/", name) for name in ("lib", "lib64", "etc", "proc", "sys", "dev")),
    # These folders are on macOS.
    *(Path("/", name) for name in ("System", "Library", "opt/homebrew")),
    *(Path(sys.base_prefix, name) for name in ("lib", "bin")),
)
_INSTALLED = re.compile(r"/(site|dist)-packages/")
# These paths are made as the code runs, as compilers' caches are.
_MADE_ON_THE_WAY = re.compile(r"/\.[^./]|/__pycache__/|/torchinductor_")

_opened: set[str] = set()


class Used(NamedTuple):
    own: list[Path]
    installed: list[Path]  # These files belong to Python packages.

    def digest(self) -> str:
        """Digest the files, ignoring their folders. Packages are large, so use name and size."""
        packages = {(path.name, path.stat().st_size) for path in self.installed}
        return fingerprint(sorted(set(map(file_digest, self.own))), sorted(packages))


def _watch() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            is_written = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            _opened.update([] if is_written else [os.fsdecode(arguments[0])])

    # A worker imports these only if its cache lacks something, which must make no difference.
    for name in ("filelock", "cffi.recompiler"):
        import_module(name)
    import_module("cffi").FFI().cdef("void parsed(void);")
    sys.addaudithook(note)


def _seen() -> set[Path]:
    modules = (
        vars(module).get("__file__")
        for module in list(sys.modules.values())
        if hasattr(module, "__dict__")
    )
    names = {*_opened, *(name for name in modules if isinstance(name, str))}
    names |= loaded_libraries()
    return {
        Path(name).absolute() for name in names if os.access(name, os.R_OK) and Path(name).is_file()
    }


def used_by(backend: Backend, pool: Pool, sent_to: Path | None = None) -> Used:
    """Run the code and return the files that it uses.

    `pool` must be new and have one worker and a home, and is closed here. Files under
    `sent_to` are the user's.
    """
    ops = [op for op in backend.ops if op.name in backend.bindings and op.inputs]
    seen: set[Path] = set()
    with closing(pool):
        # Compiled code is loaded all at once, so one operation is enough.
        for op in ops if backend.may_be_unfit else ops[:1]:
            spec = backend.spec(op)
            guard = Guard(pool, Code(op, (backend.bindings[op.name],)), spec, _SECONDS)
            # The audit itself reports these failures.
            with suppress(HalfcheckError, CrashError, HangError):
                easy = spec.easy_case(spec.edge_cases(Effort()).inputs)
                with pool.worker() as worker:
                    worker.call(_SECONDS, _watch)
                guard.evaluate(easy[[0] * _CASES])
                with pool.worker() as worker:
                    seen |= worker.call(_SECONDS, _seen)
    paths = sorted(path for path in seen if not path.is_relative_to(Path(__file__).parents[2]))
    installed = [path for path in paths if _INSTALLED.search(str(path))]
    return Used([path for path in paths if _is_own(path, sent_to)], installed)


def used_here(backend: Backend) -> Used:
    is_users = backend.origin and not backend.origin.source.bundled
    return used_by(backend, Pool(1, Home())) if is_users else Used([], [])


def _is_own(path: Path, sent_to: Path | None) -> bool:
    if sent_to and path.is_relative_to(sent_to):
        path = "/" / path.relative_to(sent_to)
    is_others = any(map(path.is_relative_to, (*_SYSTEM, cache_root())))
    return not (is_others or _INSTALLED.search(str(path)) or _MADE_ON_THE_WAY.search(str(path)))
