"""C enums and structs, from their one definition in Python."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, EnumType, IntEnum, StrEnum
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

from halfcheck._core.claim_values import MAX_RANGES
from halfcheck._core.counts import BUCKETS, GROUP, MAX_STEPS, Cell, NanChange, Outcome
from halfcheck._core.formats import Specials
from halfcheck._core.numbers import Flag
from halfcheck._core.rules import MAX_PARTS, Rules, Word64
from halfcheck._oracle.job import AllowedNan
from halfcheck._oracle.marks import Mark

SOURCES = Path(__file__).parent / "c"
SPECIALS = (*get_args(Specials), "integer")
_C_TYPES = {Word64: "u64", float: "double"}


def constants(values: Mapping[str, int]) -> str:
    return f"enum {{ {', '.join(f'{name} = {value}' for name, value in values.items())} }};\n"


def _numbered(prefix: str, words: Iterable[str]) -> str:
    return constants({f"{prefix}_{word}".upper(): i for i, word in enumerate(words)})


def enum(words: type[Enum], prefix: str = "") -> str:
    """Declare a C enum. The member DROPPED of the class Carry becomes CARRY_DROPPED."""
    prefix = prefix or re.sub(r"(?<=.)(?=[A-Z])", "_", words.__name__).upper()
    if issubclass(words, IntEnum):
        return constants({f"{prefix}_{word.name}": word.value for word in words})
    return _numbered(prefix, words.__members__)


def enum_fields(rules: type[Rules]) -> dict[str, type[StrEnum]]:
    return {name: hint for name, hint in get_type_hints(rules).items() if _is_enum(hint)}


def _is_enum(hint: object) -> bool:
    return isinstance(hint, EnumType)


def rules_struct(rules: type[Rules]) -> str:
    return _struct(rules, "Rules")


def _struct(record: type, name: str) -> str:
    """Declare a C struct, preceded by the enums and structs of its fields."""
    hints, before, fields = get_type_hints(record), [], ""
    for field, hint in hints.items():
        if get_origin(hint) is tuple:
            part = get_args(hint)[0]
            before.append(_struct(part, part.__name__))
            fields += f" {part.__name__} {field}[{MAX_PARTS}];"
        else:
            before += [enum(hint)] if _is_enum(hint) else []
            fields += f" {_C_TYPES.get(hint, 'int')} {field};"
    struct = f"typedef struct {{{fields or ' int unused;'} }} {name};\n"
    return "".join(dict.fromkeys(before)) + struct


def common() -> str:
    """Return the C that all oracles share. It has no directives, so that cffi can read it."""
    limits = {
        "MAX_PARTS": MAX_PARTS,
        "BUCKETS": BUCKETS,
        "CELLS": (Outcome.UNSPECIFIED + 1) * BUCKETS,
    }
    return "".join(
        [
            "typedef unsigned long long u64;\n",
            constants(limits | {"GROUP": GROUP, "CHAIN": MAX_STEPS + 1, "MAX_RANGES": MAX_RANGES}),
            _numbered("SPECIALS", SPECIALS),
            *(enum(Outcome), enum(NanChange), enum(AllowedNan), enum(Flag), enum(Mark)),
            f"typedef struct {{ u64 {', '.join(Cell._fields)}; }} Cell;\n",
            (SOURCES / "types.h").read_text(),
        ]
    )
