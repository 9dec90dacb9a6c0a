"""Reading text: our own, TestFloat's, and what people and simulators make of either."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from halfcheck._backends.config import check_version
from halfcheck._errors import HalfcheckError
from halfcheck._ops import Op, catalog
from halfcheck._vectors import columns as naming
from halfcheck._vectors.header import FORMAT, VERSION, Header, claim_of, operation, read_header
from halfcheck._vectors.lines import Lines, comment_of, fields_of
from halfcheck._vectors.parser import Parser
from halfcheck._vectors.reading import Batch, Reading, Wishes, batch_of, no_flags
from halfcheck._vectors.table import digits

_MAX_TITLES = 20


@dataclass
class _Top:
    """All that stands above the first case."""

    stated: dict[str, Any] = field(default_factory=dict)
    header_at: str = ""
    titles: dict[int, list[str]] = field(default_factory=dict)
    first_case: bytes = b""


def read_text(name: str, stream: io.BufferedIOBase, wishes: Wishes) -> Reading:
    lines = Lines(name, stream)
    top = _read_top(name, lines, wishes)
    header = read_header(top.stated, top.header_at) if top.stated else None
    if not top.first_case:
        problem = "it ends before its first case" if lines.number else "the file is empty"
        raise HalfcheckError(f"{name}:{max(lines.number, 1)}: {problem}")
    op = catalog()[header.op] if header else wishes.only_op(name)
    where = f"{name}:{lines.number}"
    columns, named = _columns(op, top, header, wishes, where)
    if wishes.flags and "flags" not in columns:
        raise no_flags(where)
    inputs = naming.inputs_of(op, columns)
    # A column taken for flags by its place alone is held to their width, in case it is not flags.
    flags = ["flags"] * ("flags" in columns and (wishes.flags or not named))
    parser = Parser(name, op, columns, [*inputs, "result", *flags], lines.number)

    def batches() -> Iterator[Batch]:
        for text in filter(None, chain([top.first_case], lines.rest())):
            shortest, whole = parser.state.shortest, text.endswith(b"\n")
            rows = parser.parse(text if whole else text + b"\n")
            is_cut = not whole and parser.state.shortest < shortest and text is not top.first_case
            if is_cut and columns[-1] in (*inputs, "result", *flags):
                raise HalfcheckError(
                    f"{name}:{parser.state.line - 1}: the file is cut short in the middle of its "
                    "last value (if that is whole, end the line)"
                )
            yield batch_of(rows, len(inputs), wishes.flags)
        reading.looks_decimal = not parser.state.letters

    reading = Reading(name, op, header, batches(), ranges=len(inputs) > op.arity)
    reading.notes += [
        f"Line {number} was read as a heading, not as a case: {' '.join(fields)[:60]}"
        for number, fields in top.titles.items()
    ]
    return reading


def _read_top(name: str, lines: Lines, wishes: Wishes) -> _Top:
    top = _Top()
    while line := lines.next_line():
        text, where = line.decode(), f"{name}:{lines.number}"
        if not (fields := fields_of(text)):
            _read_comment(top, [word.lower() for word in comment_of(text)], where)
            continue
        op = catalog()[top.stated["op"]] if "op" in top.stated else wishes.only_op(name)
        if len(wishes.columns) == len(fields):
            fields = [f for f, c in zip(fields, wishes.columns, strict=True) if c != "-"] or fields
        if not naming.is_title(fields, digits(op.source)):
            top.first_case = line
            break
        top.titles[lines.number] = fields
        if len(top.titles) > _MAX_TITLES:
            first = min(top.titles)
            raise HalfcheckError(
                f"{name}:{first}: {top.titles[first][0][:40]!r} is not a bit pattern in "
                f"hexadecimal, and the next {_MAX_TITLES} lines hold no case either"
            )
    return top


def _read_comment(top: _Top, words: list[str], where: str) -> None:
    if words == ["format:", FORMAT] and not top.stated:
        top.stated, top.header_at = {"format": FORMAT}, where
    key = words[0].removesuffix(":") if words and words[0].endswith(":") else ""
    if not top.stated or key == "format" or key not in Header.model_fields:
        return
    if key in top.stated:
        raise HalfcheckError(f"{where}: the header has a second {key}")
    value: Any = " ".join(words[1:])
    if key in ("version", "seed", "count"):
        if not (value.isascii() and value.isdigit()):
            raise HalfcheckError(f"{where}: {key} {value[:40]!r} is not a whole number")
        value = int(value)
        check_version({key: value}, VERSION, where)
    elif key == "op":
        value = operation(value, where).name
    elif key == "claim":
        value = dict(word.partition("=")[::2] for word in words[1:] if word != "default")
        claim_of(value, where)
    elif key == "columns":
        value = words[1:]
    top.stated[key] = value


def _columns(
    op: Op, top: _Top, header: Header | None, wishes: Wishes, where: str
) -> tuple[list[str], bool]:
    """What each field is, and whether that was told by name."""
    fields = fields_of(top.first_case.decode())
    if wishes.columns:
        if not (columns := naming.by_names(op, list(wishes.columns), where)):
            needed = " ".join([*op.operand_names, "result"])
            raise HalfcheckError(f"{where}: for {op.name}, --columns must name {needed}")
        if len(columns) != len(fields):
            raise HalfcheckError(f"{where}: {len(fields)} fields, but {len(columns)} --columns")
        return columns, True
    heading = top.titles[max(top.titles)] if top.titles else []
    if columns := naming.by_heading(op, heading, len(fields), where):
        return columns, True
    stated = header.columns if header else []
    if len(stated) == len(fields) and (columns := naming.by_names(op, stated, where)):
        return columns, True
    if len(naming.inputs_of(op, stated)) > op.arity:  # a range file without its marks
        if len(fields) != 3:
            raise HalfcheckError(f"{where}: a range is first, last and result")
        return ["first", "last", "result"], True
    return naming.by_position(op, fields, where), False
