"""A cache of build products that any number of runs can share."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from halfcheck._errors import HalfcheckError

_SEAL = "sealed"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def digest_of(texts: Iterable[bytes]) -> str:
    """For long texts, this is many times faster than `fingerprint`."""
    return fingerprint([hashlib.sha256(text).hexdigest() for text in texts])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_root() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.environ.get("HALFCHECK_CACHE") or user_cache_dir("halfcheck")).absolute()


def cannot_execute() -> HalfcheckError:
    return HalfcheckError(
        f"can't run code from {cache_root()} (is it mounted noexec?). "
        "Set HALFCHECK_CACHE to a folder that allows it."
    )


def cached(key: str, build: Callable[[Path], None]) -> Path:
    """Return the folder for `key`, which `build` fills unless it is there and undamaged.

    A build that raises leaves nothing.
    """
    root = cache_root()
    folder = root / key
    if _is_whole(folder):
        return folder
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{key}.lock"), tempfile.TemporaryDirectory(dir=root) as scratch:
            if not _is_whole(folder):
                staging = Path(scratch, "build")
                staging.mkdir()
                build(staging)
                (staging / _SEAL).write_text(_contents(staging))
                if os.path.lexists(folder):
                    shutil.move(folder, Path(scratch, "damaged"))
                staging.rename(folder)
    except OSError as error:
        raise HalfcheckError(
            f"can't build in {root}: {error.strerror}. Set HALFCHECK_CACHE to a writable folder."
        ) from None
    return folder


def _contents(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.name != _SEAL)
    return fingerprint([(path.name, path.stat().st_mode, file_digest(path)) for path in files])


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _contents(folder).encode()
    except OSError:
        return False
