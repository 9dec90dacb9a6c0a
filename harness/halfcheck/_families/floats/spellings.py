"""Turning a table of C++ spellings into the units that --type tries.

Under an operation, each key is a spelling, and all that compile are judged. Where a spelling has
several expressions, the first that compiles is used. $T is the user's type, and $R the result's.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from halfcheck._backends.glue import Unit
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op


@cache
def table_beside(module: str) -> dict[str, Any]:
    return tomllib.loads(Path(module).with_name("spellings.toml").read_text())


def units(
    op: Op, type: str, fmt: Format, table: dict[str, Any], instead: bool = False
) -> Iterator[Unit]:
    for spelling, texts in table.items():
        for text in [texts] if isinstance(texts, str) else texts:
            yield Unit(op, text, type=type, typed=fmt, own=True, spelling=spelling, instead=instead)
