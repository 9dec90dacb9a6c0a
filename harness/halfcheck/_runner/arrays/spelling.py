"""An array as one word of a command: values with commas between them, and *N for repeats."""

from collections.abc import Callable
from itertools import groupby

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._diagnosis.evidence import Array
from halfcheck._errors import HalfcheckError

MAX_LENGTH = 1 << 20


def spell(op: Op, cases: Cases) -> tuple[str, ...]:
    """Each operand, in call order. One value or none is followed by a comma."""
    return tuple(map(word, (port.format for port in op.inputs), op.in_call_order(cases.tolist())))


def spelled_call(op: Op, inputs: list[Words], index: int | None) -> Array:
    """Of a wide operation."""
    assert op.wide
    formats = (port.format for port in op.wide.inputs)
    words = map(word, formats, (rows.ravel().tolist() for rows in inputs))
    return Array(tuple(words), inputs[-1].size, index)


def word(fmt: Format, row: list[int]) -> str:
    runs = ((fmt.hex(code), len(list(run))) for code, run in groupby(row))
    spelled = ",".join(f"{text}*{count}" if count > 1 else text for text, count in runs)
    return f"{spelled}," if len(row) < 2 else spelled  # The comma tells it from a single value.


def is_array(word: str) -> bool:
    return "," in word or "*" in word


def values_of(word: str, read: Callable[[str], int]) -> list[int]:
    values: list[int] = []
    for item in word.removesuffix(",").split(",") if word != "," else []:
        text, star, times = item.partition("*")
        if star and not (times.isascii() and times.isdigit() and len(times) < 9):
            raise HalfcheckError(f"{item[:40]!r} is not VALUE*COUNT")
        if len(values) + int(times or 1) > MAX_LENGTH:
            raise HalfcheckError(f"an array may have at most {MAX_LENGTH:,} values")
        values += [read(text.strip())] * int(times or 1)
    return values
