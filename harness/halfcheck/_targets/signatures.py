"""Asking the compiler what a function takes.

It writes the answer into a build as constants (`glue/signature.h`), so nothing has to run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

_MARK = re.compile(rb"HCSIGNATURE(..)(.)(.{48})", re.DOTALL)


class Kind(IntEnum):
    VOID = 0
    INTEGER = 1
    BOOL = 2
    REAL = 3  # float or double
    POINTER = 4
    OTHER = 5  # a struct, a vector, or a narrow float


@dataclass(frozen=True)
class Type:
    kind: Kind
    size: int
    is_signed: bool
    # These three are of what a pointer points to.
    element: Kind
    element_size: int
    is_const: bool


@dataclass(frozen=True)
class Signature:
    result: Type
    parameters: tuple[Type, ...]


def read(binary: bytes, numbers: dict[str, list[int]]) -> dict[str, Signature]:
    """`numbers` are those of the units that compiled."""
    found = {}
    for number, count, fields in _MARK.findall(binary):
        result, *parameters = _types(fields[: 6 * (count[0] + 1)])
        found[int.from_bytes(number, "little")] = Signature(result, tuple(parameters))
    return {name: found[own[0]] for name, own in numbers.items() if own[0] in found}


def _types(fields: bytes) -> Iterator[Type]:
    for i in range(0, len(fields), 6):
        kind, size, is_signed, element, element_size, is_const = fields[i : i + 6]
        yield Type(Kind(kind), size, bool(is_signed), Kind(element), element_size, bool(is_const))
