"""Values that depend on halfcheck alone, kept in the cache from one run to the next.

They lie in a folder that is named for the state of halfcheck's own files, so that no edit or
upgrade can meet the values of other code.
"""

import hashlib
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from halfcheck._build.cache import cache_root, cached, fingerprint
from halfcheck._errors import IMPORTED_NS

T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]
_FOLDER = "remembered"
_VERSIONS_KEPT = 3


def remembered(key: tuple[object, ...], make: Callable[[], T]) -> T:
    """Return what `make` gives. `key` holds all that it depends on, as arrays or by their repr."""
    if not (version := _version()):
        return make()

    def build(folder: Path) -> None:
        (folder / "value").write_bytes(pickle.dumps(make(), 5))

    parts = [_digest(part) if isinstance(part, np.ndarray) else part for part in key]
    folder = cached(f"{_FOLDER}/{version}/{fingerprint(parts)}", build)
    try:
        value: T = pickle.loads((folder / "value").read_bytes())
    except FileNotFoundError:  # Another version of halfcheck has just cleared it away.
        return make()
    return value


def is_own(cls: type) -> bool:
    """Whether a class is in halfcheck's own files, so that a change to it would be noticed."""
    return Path(sys.modules[cls.__module__].__file__ or "").is_relative_to(_PACKAGE)


def _digest(array: np.ndarray[Any, Any]) -> tuple[object, ...]:
    digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return array.dtype.str, array.shape, digest


@cache
def _version() -> str:
    """It is empty if a file has changed since the import, as other code may then be running."""
    files = sorted(_files(str(_PACKAGE)))
    if IMPORTED_NS < max(changed for *_, changed in files) < time.time_ns():
        return ""
    version = fingerprint(files, sys.version, np.__version__)
    if not (cache_root() / _FOLDER / version).exists():
        _drop_old_versions()
    return version


def _files(folder: str) -> Iterator[tuple[str, int, int, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            status = entry.stat()
            # No program can set the time of the last change of status, unlike that of writing.
            yield entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _files(entry.path)


def _drop_old_versions() -> None:
    with suppress(OSError):
        folders = sorted((cache_root() / _FOLDER).iterdir(), key=lambda each: -each.stat().st_mtime)
        for folder in folders[_VERSIONS_KEPT - 1 :]:
            shutil.rmtree(folder)
