"""What a name says about the formats, since a signature can't tell half from bfloat16."""

import re
from functools import lru_cache

# A format whose name contains another's comes first, so that it matches first.
_FORMATS = {
    "e4m3fnuz": r"e4m3_?(fn)?uz",
    "e5m2fnuz": r"e5m2_?(fn)?uz",
    **{"e4m3fn": r"e4m3(_?fn)?", "e5m2": r"e5m2", "e8m0": r"e8m0"},
    "bf16": r"b_?f(loat)?_?16|b_?float|brain(_?float)?(_?16)?",
    "f16": r"half(_?float)?|halves|(fp|f|float|binary)_?16|h(?=2|$)|(?<=2)h",
    "f64": r"double|(fp|f|float|binary)_?64",
    "f32": r"(fp|f|float|binary)_?32|float|single|f(?=2|$)",
}
_ANY = "|".join(
    f"(?P<{name}>(?<![a-z])(?:{pattern})(?:bits|s)?(?![a-z]))" for name, pattern in _FORMATS.items()
)
NARROW = tuple(_FORMATS)[:7]


@lru_cache(1 << 14)
def words_of(name: str) -> str:
    """Return the name in lower case, with _ between its words however they were joined."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z]|FP|BF|F\d)|(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"\W+", "_", spaced).lower()


def formats_in(name: str) -> list[str]:
    return [str(match.lastgroup) for match in re.finditer(_ANY, words_of(name))]


def narrow_format_in(*names: str) -> str | None:
    """Return the narrow format of the first name that has any, or None if it has several."""
    for name in names:
        if found := {fmt for fmt in formats_in(name) if fmt in NARROW}:
            return None if len(found) > 1 else found.pop()
    return None


def conversion_in(name: str, file: str = "") -> str | None:
    """Return the conversion that a name such as half_from_float spells, if any."""
    parts = re.split(r"(?:^|_|(?<=[a-z]))(to|from|2)(?:_|(?=[a-z]))", words_of(name), maxsplit=1)
    if len(parts) != 3:
        return None
    unnamed = "f32" if narrow_format_in(name) else narrow_format_in(file) or "f32"
    sides = [[*formats_in(part), unnamed][0] for part in parts[::2]]
    source, result = reversed(sides) if parts[1] == "from" else sides
    is_cast = (source in NARROW or result in NARROW) and source != result
    return f"{source}_to_{result}" if is_cast and formats_in(parts[2]) else None
