"""A folder of vectors and its manifest."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal

from pydantic import BaseModel

from halfcheck._core.writing import write_atomically
from halfcheck._errors import HalfcheckError
from halfcheck._report.files import read_json

MANIFEST = "manifest.json"
VERSION = 1


class Entry(BaseModel):
    sha256: str
    layout: str
    op: str
    claim: dict[str, str]
    source: str
    count: int


class Manifest(BaseModel):
    format: Literal["halfcheck-manifest"] = "halfcheck-manifest"
    version: int = VERSION
    files: dict[str, Entry] = {}


class Update:
    """New files for a folder. They wait beside it until all are written, and then move in."""

    def __init__(self, folder: Path, waiting_room: Path) -> None:
        self._folder, self._waiting_room = folder, waiting_room
        self.entries: dict[str, Entry] = {}

    def check_replaceable(self, names: Iterable[str]) -> None:
        """Refuse to replace a file unless it matches the manifest, since it may be the user's."""
        known = read_manifest(self._folder).files
        for path in (self._folder / name for name in names):
            if not os.path.lexists(path):
                continue
            if path.name not in known or path.is_symlink() or not path.is_file():
                problem = f"{MANIFEST} does not list it as a file that halfcheck wrote"
            elif _sha256(path) != known[path.name].sha256:
                problem = "it has changed since halfcheck wrote it"
            else:
                continue
            raise HalfcheckError(
                f"{path} is in the way, and {problem}; move it, or give another folder"
            )

    def write(self, name: str, write: Callable[[IO[bytes]], None]) -> str:
        """Write a file into the waiting room, and return its SHA-256."""
        with (self._waiting_room / name).open("wb") as file:
            write(file)
        return _sha256(self._waiting_room / name)

    def move_in(self) -> None:
        self.check_replaceable(self.entries)  # Check again, since writing may have taken minutes.
        files = read_manifest(self._folder).files
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, entry in self.entries.items():
                (self._waiting_room / name).replace(self._folder / name)
                files[name] = entry
        finally:
            present = {n: e for n, e in sorted(files.items()) if (self._folder / n).is_file()}
            text = Manifest(files=present).model_dump_json(indent=1) + "\n"
            write_atomically(self._folder / MANIFEST, text)


@contextmanager
def updating(folder: Path) -> Iterator[Update]:
    """Yield an update that changes the folder only if the block runs to its end."""
    try:
        # A file can only be renamed within one file system.
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        with TemporaryDirectory(prefix=".halfcheck-", dir=nearest) as waiting_room:
            update = Update(folder, Path(waiting_room))
            yield update
            update.move_in()
    except OSError as error:
        raise HalfcheckError(f"can't write to {folder}: {error.strerror}") from None


def read_manifest(folder: Path) -> Manifest:
    if not os.path.lexists(folder / MANIFEST):
        return Manifest()
    return read_json(folder / MANIFEST, Manifest, "halfcheck-manifest", VERSION)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
