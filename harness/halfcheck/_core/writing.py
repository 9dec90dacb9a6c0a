"""Writing a file so that a kill never leaves half of it, and no file of the user's is lost."""

import os
import re
import secrets
from pathlib import Path

from halfcheck._errors import HalfcheckError

_OPENING_BYTES = 1024


def write_atomically(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{secrets.token_hex(8)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open(
                "x", encoding="utf-8", errors="backslashreplace", newline="\n"
            ) as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise HalfcheckError(f"can't write {path}: {error.strerror}") from None


def is_present(path: Path) -> bool:
    """Unlike `Path.exists`, it counts a link that leads nowhere, and never raises."""
    return os.path.lexists(path)


def is_own_file(path: Path, opening: re.Pattern[bytes]) -> bool:
    """Whether it is a plain file that starts with our mark. halfcheck makes no links."""
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(opening.match(file.read(_OPENING_BYTES)))
    except OSError:
        return False


def name_is_taken(path: Path) -> HalfcheckError:
    return HalfcheckError(
        f"--out needs the name {path}, but halfcheck did not write what is there. "
        "Move it, or give another folder."
    )
