"""Reading and writing the files that users keep."""

import json
import os
from pathlib import Path

from halfcheck._backends.config import Model, check_version, read_text, validated
from halfcheck._errors import HalfcheckError

SIZE_LIMIT = 256 << 20


def write_atomically(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_text(text, "utf-8", errors="backslashreplace", newline="\n")
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise HalfcheckError(f"can't write {path}: {error.strerror}") from None


def read_json(path: Path, model: type[Model], kind: str, newest: int) -> Model:
    try:
        data = json.loads(read_text(path, SIZE_LIMIT))
    except (ValueError, RecursionError) as error:
        raise HalfcheckError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or data.get("format") != kind:
        raise HalfcheckError(f'{path}: not a {kind.replace("-", " ")} (no "format": "{kind}")')
    check_version(data, newest, path)
    return validated(model, data, str(path))
