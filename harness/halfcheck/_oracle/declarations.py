"""C enums and structs, from their one definition in Python."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, IntEnum, StrEnum
from pathlib import Path
from typing import get_args, get_type_hints

from halfcheck._core.claims import MAX_RANGES
from halfcheck._core.formats import Specials
from halfcheck._core.rules import Rules, Word64
from halfcheck._core.tally import GROUP, MAX_STEPS, PLACES, Cell, NanChange, Slot
from halfcheck._oracle.job import AllowedNan

SOURCES = Path(__file__).parent / "c"
SPECIALS = (*get_args(Specials), "integer")


def constants(values: Mapping[str, int]) -> str:
    return f"enum {{ {', '.join(f'{name} = {value}' for name, value in values.items())} }};\n"


def _numbered(prefix: str, words: Iterable[str]) -> str:
    return constants({f"{prefix}_{word}".upper(): i for i, word in enumerate(words)})


def enum(words: type[Enum], prefix: str = "") -> str:
    """The member DROPPED of the class Carry is CARRY_DROPPED."""
    prefix = prefix or re.sub(r"(?<=.)(?=[A-Z])", "_", words.__name__).upper()
    if issubclass(words, IntEnum):
        return constants({f"{prefix}_{word.name}": word.value for word in words})
    return _numbered(prefix, words.__members__)


def enum_fields(rules: type[Rules]) -> dict[str, type[StrEnum]]:
    hints = get_type_hints(rules).items()
    return {name: hint for name, hint in hints if hint not in (bool, int, Word64)}


def rules_struct(rules: type[Rules]) -> str:
    hints = get_type_hints(rules).items()
    fields = "".join(f" {'u64' if hint is Word64 else 'int'} {name};" for name, hint in hints)
    enums = "".join(map(enum, dict.fromkeys(enum_fields(rules).values())))
    return f"{enums}typedef struct {{{fields or ' int unused;'} }} Rules;\n"


def common() -> str:
    """What all families share. It has no directives, so that cffi can read it."""
    limits = {"PLACES": PLACES, "CELLS": (Slot.UNSPECIFIED + 1) * PLACES}
    return "".join(
        [
            "typedef unsigned long long u64;\n",
            constants(limits | {"GROUP": GROUP, "CHAIN": MAX_STEPS + 1, "MAX_RANGES": MAX_RANGES}),
            _numbered("SPECIALS", SPECIALS),
            *(enum(Slot), enum(NanChange), enum(AllowedNan)),
            f"typedef struct {{ u64 {', '.join(Cell._fields)}; }} Cell;\n",
            (SOURCES / "types.h").read_text(),
        ]
    )
