"""Turning a table of C++ spellings into the units that --type tries.

Under an operation, each key is a spelling, and all that compile are judged. Where a spelling has
several expressions, the first that compiles is used. $T is the user's type, and $R the result's.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from halfcheck._core.ops import Op
from halfcheck._core.units import Search, Unit


@cache
def table_beside(module: str) -> dict[str, Any]:
    return tomllib.loads(Path(module).with_name("spellings.toml").read_text())


def units(op: Op, search: Search, table: dict[str, Any], key: str) -> Iterator[Unit]:
    """Yield the spellings to try for an operation.

    A type with lanes uses those under `packed`. `a += b` stands in for `a + b`.
    """
    table = table["packed"] if search.lanes > 1 else table
    for own in (key, f"{key}_assign"):
        for spelling, texts in table.get(own, {}).items():
            for text in [texts] if isinstance(texts, str) else texts:
                unit = Unit(op, text, type=search.type, typed=search.format, own=True)
                yield replace(unit, spelling=spelling, instead=own != key)
