"""The words of a memory file, as Verilog's $readmemh and $readmemb take them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from halfcheck._errors import HalfcheckError
from halfcheck._vectors.reading.lines import Lines, fields_of

_COMMENT = re.compile(r"(?:#|//).*|/\*.*?(\*/|$)")
_ADDRESS = re.compile(r"@[0-9a-fA-F][0-9a-fA-F_]*")
_LAST_ADDRESS = 2**62


class Word(NamedTuple):
    text: str
    address: int
    line: int


def uncommented(name: str, lines: Lines) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that has any."""
    opened = 0  # This is the line of a /* that is not closed yet.
    for line in iter(lines.next_line, b""):
        text = line.decode()
        if opened:
            _, end, text = text.partition("*/")
            if not end:
                continue
        is_open = "/*" in text and any(comment[1] == "" for comment in _COMMENT.finditer(text))
        opened = lines.number if is_open else 0
        if fields := fields_of(_COMMENT.sub(" ", text)):
            yield lines.number, fields
    if opened:
        raise HalfcheckError(f"{name}:{opened}: this /* comment is never closed")


def words_of(name: str, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Word]:
    address = 0
    for line, fields in rows:
        for text in fields:
            if not text.startswith("@"):
                yield Word(text, address, line)
                address += 1
                continue
            address = int(text[1:].replace("_", ""), 16) if _ADDRESS.fullmatch(text) else -1
            if not 0 <= address <= _LAST_ADDRESS:
                raise HalfcheckError(
                    f"{name}:{line}: {text[:40]!r} is not an address in hexadecimal, such as @1f"
                )
