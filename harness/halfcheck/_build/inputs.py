"""The files that go into a build, and their content."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from halfcheck._build.cache import file_digest, fingerprint

_INCLUDE = re.compile(r'[#`]\s*include\s*[<"]([^>"\n]+)')
_NOT_SOURCES = "target", "__pycache__", "node_modules", "halfcheck-progress"
_REPORTS = "report.json", "report.md", "report.html", "junit.xml"  # --out may lie in the project.


def digests(files: Iterable[Path]) -> list[tuple[str, str]]:
    """Return each file's name and digest, ignoring its folder and its date."""
    return sorted({(file.name, content_digest(file)) for file in files})


def content_digest(path: Path) -> str:
    if path.suffix.lower() != ".jar" or not zipfile.is_zipfile(path):
        return file_digest(path)
    with zipfile.ZipFile(path) as jar:  # A jar's bytes include each member's date.
        return fingerprint(sorted((m.filename, m.file_size, m.CRC) for m in jar.infolist()))


def files_within(folder: Path) -> Iterator[Path]:
    """Yield possible sources, skipping hidden, built and installed files and our reports."""
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SOURCES]
        paths = (Path(above, name) for name in names if name[0] != "." and name not in _REPORTS)
        yield from (path for path in paths if path.is_file() and os.access(path, os.R_OK))


def included_by(files: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """Return the files that their #include or `include lines may refer to, at any depth."""
    queue, found = list(files), set[Path]()
    while queue:
        path = queue.pop()
        for name in set(_INCLUDE.findall(path.read_text(errors="replace"))):
            for folder in (path.parent, *folders):
                other = Path(os.path.normpath(folder / name))
                if other not in found and os.access(other, os.R_OK) and other.is_file():
                    found.add(other)
                    queue.append(other)
    return found
