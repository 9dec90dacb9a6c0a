"""A view of the file system in which a few files have other text. The real ones are not changed.

It is made of symbolic links, apart from the folders that lead to a changed file. So every relative
path that a project holds still finds what it should.
"""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path


class Mirror:
    def __init__(self, root: Path) -> None:
        self._root = root

    def of(self, path: Path) -> Path:
        return self._root / path.relative_to(path.anchor)

    def original(self, path: Path) -> Path:
        if path.is_relative_to(self._root):
            return "/" / path.relative_to(self._root)
        return path

    def lay_out(self, replacements: Mapping[Path, Path]) -> None:
        """Build the mirror, where each key shows the file that it maps to. Paths are absolute."""
        shutil.rmtree(self._root, ignore_errors=True)
        folders = {folder for path in replacements for folder in path.parents}
        for folder in sorted(folders):
            self.of(folder).mkdir(parents=True)
        for path, replacement in replacements.items():
            self.of(path).symlink_to(replacement)
        for folder in folders:
            # A folder may be traversable but not listable.
            with contextlib.suppress(PermissionError):
                for path in set(folder.iterdir()) - folders - replacements.keys():
                    self.of(path).symlink_to(path)
