"""Turning a table of C++ spellings into the units that --type tries.

Under an operation, each key is a spelling, and all that compile are judged. Where a spelling has
several expressions, the first that compiles is used. $T is the user's type, and $R the result's.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._targets.config import Implementation


@cache
def table_beside(module: str) -> dict[str, Any]:
    return tomllib.loads(Path(module).with_name("spellings.toml").read_text())


def units(
    op: Op, impl: "Implementation", fmt: Format, table: dict[str, Any], key: str
) -> Iterator[Unit]:
    """A type with lanes has the spellings under `packed`. `a += b` stands in for `a + b`."""
    table = table["packed"] if (impl.lanes or 1) > 1 else table
    for own in (key, f"{key}_assign"):
        for spelling, texts in table.get(own, {}).items():
            for text in [texts] if isinstance(texts, str) else texts:
                unit = Unit(op, text, type=impl.type, typed=fmt, own=True)
                yield replace(unit, spelling=spelling, instead=own != key)
