"""An array as one word of a command: values with commas between them, and *N for repeats."""

from collections.abc import Callable
from itertools import groupby

from halfcheck._core.batch import Batch
from halfcheck._core.formats import Format
from halfcheck._errors import HalfcheckError

MAX_LENGTH = 1 << 23


def spell(inputs: Batch) -> tuple[str, ...]:
    """Spell each operand's array as one word. One with named sizes starts with them, as 2x3:."""
    words = []
    for operand, array in zip(inputs.operands, inputs.arrays, strict=True):
        shape = f"{'x'.join(map(str, operand.shape))}:" if operand.axes else ""
        words.append(shape + word(operand.format, array.ravel().tolist()))
    return tuple(words)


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
