"""Editions of the cases, so that an upgrade breaks no baseline.

Cases are only ever added, and each belongs to the edition that added it. A baseline says which
edition it was written under, and is held against the results on that edition's cases alone.

1. The first release.
2. Divisions gain the factors of 2^(w-1) +- 1, and at 64 bits the numerators around 2^31 and 2^32.
3. Array code is tried at many lengths and positions. The narrow floats convert to each other, and
   to the scale formats.
4. Block formats and scaled casts.
5. Functions, and exact operations such as floor.
6. Dot products. Wrong exception flags have causes.
7. Dot products gain dense sums of small whole numbers.
"""

FIRST = 1
ARRAYS = 3
BLOCKS = 4
FUNCTIONS = 5
DOT_PRODUCTS = FLAGS = 6
WHOLE_NUMBERS = 7
CURRENT = 7


def took_any_spelling(op: str) -> bool:
    """Whether edition 1 took the operation for a type's own whenever it compiled."""
    return "_to_" in op or op.endswith(("_roundtrip", "_min", "_max"))
