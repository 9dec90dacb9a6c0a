"""Reading the files that users keep."""

import json
from pathlib import Path

from halfcheck._errors import HalfcheckError
from halfcheck._targets.config import Model, check_version, read_text, validated

SIZE_LIMIT = 256 << 20


def read_json(path: Path, model: type[Model], kind: str, newest: int) -> Model:
    try:
        data = json.loads(read_text(path, SIZE_LIMIT))
    except (ValueError, RecursionError) as error:
        raise HalfcheckError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or data.get("format") != kind:
        raise HalfcheckError(f'{path}: not a {kind.replace("-", " ")} (no "format": "{kind}")')
    check_version(data, newest, path)
    return validated(model, data, str(path))
