"""The source files of a project, as git would list them."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from halfcheck._source.reuse import reused
from halfcheck._source.syntax import C_FAMILY, grammar_of

SIZE_LIMIT = 4 << 20
_MINIFIED_LINE = 500  # A file is minified if its lines are longer than this on average.
_INSTALLED = "node_modules", "site-packages", "__pycache__"


class UnreadableError(Exception):
    """The message completes "It is ..."."""


def project_of(path: Path) -> Path:
    """Return the top of the checkout that holds a file, or else a likely folder."""
    path = path.absolute()
    top = next((above for above in path.parents if (above / ".git").exists()), None)
    return top or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)


def _rules(file: Path) -> list[Any]:
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore import GitIgnorePatternError

    specs: list[Any] = []
    for line in file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else ():
        try:
            specs += GitIgnoreSpec.from_lines([line]).patterns
        except GitIgnorePatternError:
            continue  # Git too passes over a line that is no pattern.
    return [GitIgnoreSpec(specs)] if specs else []


def source_files(root: Path, skipped: Counter[str]) -> Iterator[Path]:
    """Yield them in order. Links are counted and never followed, so no loop can form."""
    root = root.resolve()
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    rules = [(top, spec) for spec in _rules(top / ".git/info/exclude")]
    for above in (each for each in reversed(root.parents) if each.is_relative_to(top)):
        rules += [(above, spec) for spec in _rules(above / ".gitignore")]
    pending = [(root, rules)]
    while pending:
        folder, rules = pending.pop()
        try:
            rules = rules + [(folder, spec) for spec in _rules(folder / ".gitignore")]
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            skipped["unreadable"] += 1
            continue
        folders = []
        for entry in entries:
            path, is_folder = Path(entry.path), os.path.isdir(entry)  # noqa: PTH112
            if entry.name.startswith(".") or entry.name in _INSTALLED:
                continue
            if not (is_folder or grammar_of(path)) or _is_ignored(entry.path, is_folder, rules):
                continue
            if entry.is_symlink():
                skipped["a link"] += 1
            elif is_folder:
                folders.append((path, rules))
            elif entry.is_file():
                yield path
        pending += reversed(folders)


def _is_ignored(path: str, is_folder: bool, rules: list[tuple[Path, Any]]) -> bool:
    for folder, spec in reversed(rules):  # The nearest file has the last word.
        relative = path.removeprefix(str(folder)).lstrip("/")
        verdict = spec.check_file(f"{relative}/" if is_folder else relative).include
        if verdict is not None:
            return bool(verdict)
    return False


def read_source(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            source = file.read(SIZE_LIMIT + 1)
    except OSError:
        raise UnreadableError("unreadable") from None
    if len(source) > SIZE_LIMIT:
        raise UnreadableError(f"larger than {SIZE_LIMIT >> 20} MiB")
    if b"\0" in source:
        raise UnreadableError("binary or UTF-16")
    source = b"\n".join(source.removeprefix(b"\xef\xbb\xbf").splitlines()) + b"\n"
    if len(source) > _MINIFIED_LINE * (source.count(b"\n") + 4) or ".min." in path.name:
        raise UnreadableError("minified")
    return source


@reused
def headers_by_name(root: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in source_files(root, Counter()):
        if grammar_of(path) in C_FAMILY:
            found.setdefault(path.name, []).append(path)
    return found
