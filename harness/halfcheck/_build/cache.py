"""A cache of build products that any number of runs can share."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from halfcheck._errors import HalfcheckError


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cached(key: str, build: Callable[[Path], None]) -> Path:
    """The folder for `key`, which `build` fills if it isn't there. It appears whole or not at all."""
    from filelock import FileLock
    from platformdirs import user_cache_dir

    root = Path(os.environ.get("HALFCHECK_CACHE") or user_cache_dir("halfcheck")).absolute()
    folder = root / key
    if folder.is_dir():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{key}.lock"), tempfile.TemporaryDirectory(dir=root) as scratch:
            if not folder.is_dir():
                staging = Path(scratch, "build")
                staging.mkdir()
                build(staging)
                staging.rename(folder)
    except OSError as error:
        raise HalfcheckError(
            f"can't build in {root}: {error.strerror}. Set HALFCHECK_CACHE to a writable folder."
        ) from None
    return folder
