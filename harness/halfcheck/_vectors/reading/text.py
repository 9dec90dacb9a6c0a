"""Reading text: our own, TestFloat's, and what people and simulators make of either."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal

import numpy as np

from halfcheck._core.numbers import Flag
from halfcheck._core.ops import Op
from halfcheck._core.words import noun_for
from halfcheck._errors import HalfcheckError
from halfcheck._targets.config import check_version
from halfcheck._vectors.fields import digits, format_of
from halfcheck._vectors.header import FORMAT, VERSION, Header, claim_of, operation, read_header
from halfcheck._vectors.reading import columns as naming
from halfcheck._vectors.reading import rows
from halfcheck._vectors.reading.batches import Reading, Records, Wishes, batch_of, no_flags
from halfcheck._vectors.reading.lines import (
    Lines,
    all_fields,
    comment_of,
    cut_short,
    fields_of,
)
from halfcheck._vectors.reading.notation import digit_count, full_width
from halfcheck._vectors.reading.parser import Parser
from halfcheck._vectors.reading.spelling import SAMPLE, Spelling, spelling_of
from halfcheck._vectors.reading.unread import Unread, ways_on

_MAX_TITLES = 20
# Underflow and overflow come with inexact; the others come alone.
_POSSIBLE_FLAGS = {0x00, 0x01, 0x03, 0x05, 0x08, 0x10}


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
    op = header.operation if header else wishes.only_op(name)
    if op.takes_rows:
        return rows.of_text(name, op, header, list(top.titles), top.first_case, lines, wishes)
    first_line, where = lines.number, f"{name}:{lines.number}"
    start = [top.first_case, *lines.take(SAMPLE - 1)]
    first, *others = fields_of(top.first_case.decode())
    joined = "_" in first and not others
    texts = [line.decode().replace("_", ",") if joined else line.decode() for line in start]
    heading = _heading(op, top, joined, where)
    fields = fields_of(texts[0])
    names = list(wishes.columns) or heading
    if not names and header and len(header.columns) == len(fields):
        names = header.columns
    if before_remarks := naming.fields_before_remarks(op, texts, names):
        fields = [*fields[:before_remarks], "-"]
        if len(heading) == before_remarks:
            heading = [*heading, "-"]
    columns, told_by = _columns(op, fields, heading, header, wishes, where)
    if wishes.flags and "flags" not in columns:
        raise no_flags(where)
    inputs = naming.inputs_of(op, columns)
    labels = _labels(len(fields), heading, header)
    unread = Unread(op, columns, labels, explicit=told_by == "option")
    # Benches copy the header without reading it, so its flags too are held to their width.
    reads_flags = "flags" in columns and (wishes.flags or told_by in ("header", "place"))
    flags = ["flags"] if reads_flags else []
    guessed = bool(flags) and told_by == "place" and not wishes.flags
    wanted = [*inputs, "result", *flags]
    fixed = columns[:-1] if before_remarks and columns[-1] not in wanted else columns
    cases = [case for text in texts if len(case := fields_of(text)) >= len(fixed)]
    samples = {each: [case[columns.index(each)] for case in cases] for each in wanted}
    spelling = spelling_of(op, samples, len(start) < SAMPLE, wishes.notations, name)
    parser = Parser(name, spelling, fixed, wanted, first_line, fixed != columns)
    if joined:  # Otherwise 3f80_0000 could be one value.
        for column in (*inputs, "result"):
            parser.demand_full_width(column)
    if guessed:
        at = columns.index("flags")
        parser.demand_full_width("flags")  # TestFloat and halfcheck both write flags at full width.
        ways = ways_on(columns, at, "take it for flags")
        parser.flags_hint = f"{labels[at]} could be the result: {ways}"

    def batches() -> Iterator[Records]:
        seen_flags: set[int] = set()
        # The last line is a block of its own, so that it can be compared with those above it.
        for block in filter(None, chain([b"".join(start[:-1]), start[-1]], lines.rest())):
            text = block.replace(b"_", b",") if joined else block
            shortest, whole = parser.state.shortest, text.endswith(b"\n")
            table = parser.parse(text if whole else text + b"\n")
            if not whole and len(start) > 1 and fixed[-1] in wanted and table.shape[1]:
                last_word = fields_of(text.decode())[len(fixed) - 1]
                if spelling.may_be_cut(fixed[-1], last_word, shortest):
                    raise cut_short(f"{name}:{parser.state.line - 1}")
            _watch(unread, text, len(fixed), fixed != columns, name)
            if guessed:
                seen_flags.update(np.flatnonzero(np.bincount(table[-2].view(np.int64))).tolist())
            yield batch_of(table, len(inputs), wishes.flags or guessed)
        reading.warnings += unread.warnings(name)
        if guessed:
            reading.warnings.append(
                f"Taken for flags, and not checked without --flags: {labels[at]}."
            )
            if _could_be_results(op, seen_flags, parser.state.two_digits[op.arity]):
                reading.doubt = f"{name}: {parser.flags_hint}, or check it as flags with --flags"

    reading = Reading(name, op, header, batches(), ranges=len(inputs) > op.arity)
    reading.spelling = spelling
    if told_by == "place" and _is_table_reversed(op, spelling, samples):
        reading.order_doubt = (
            f"{name}: its bit patterns are narrower than {op.name} has there; say which column is "
            f"which with --columns, as in --columns={','.join(columns)}"
        )
    reading.marked = told_by == "header" and "match" in columns
    reading.notes += [
        f"Line {number} was read as a heading, not as a case: {' '.join(fields)[:60]}"
        for number, fields in top.titles.items()
    ]
    if top.titles:
        numbers = f"{noun_for(len(top.titles), 'line')} {', '.join(map(str, top.titles))}"
        reading.warnings.append(f"Read as a heading, and not judged: {numbers}.")
    return reading


def _watch(unread: Unread, text: bytes, fixed: int, has_remarks: bool, name: str) -> None:
    """Show `unread` the words of its watched columns. Remarks follow the `fixed` columns."""
    if not unread.watched:
        return
    if not has_remarks:
        words = all_fields(text)
        for index in unread.watched:
            unread.see(index, map(bytes.decode, dict.fromkeys(words[index::fixed])), name)
        return
    cases = list(map(fields_of, text.decode().split("\n")))
    for index in unread.watched:
        span = slice(index, None if index == fixed else index + 1)
        unread.see(index, dict.fromkeys(word for case in cases for word in case[span]), name)


def _is_table_reversed(op: Op, spelling: Spelling, samples: dict[str, list[str]]) -> bool:
    """Return whether a table of codes and values may have been read in the wrong direction."""
    return bool(spelling.valued()) and any(
        max(digit_count(word, notation) for word in samples[column])
        < full_width(format_of(op, column), notation)
        for column, notation in spelling.notations.items()
        if notation in ("hex", "binary") and column not in ("flags", *spelling.guesses)
    )


def _could_be_results(op: Op, values: set[int], looks_alike: bool) -> bool:
    """Return whether a two-digit column that was taken for flags could be the results.

    `looks_alike` says whether the results are also written with two digits.
    """
    if max(values) > op.result.mask:
        return False
    if not op.spec_class.raises_flags or op.result.bits == 1:
        return looks_alike or not values <= {0, Flag.INVALID * op.spec_class.raises_flags}
    # Beside wider results these are flags even if they are faulty.
    return looks_alike or (op.result.bits <= 8 and not values <= _POSSIBLE_FLAGS)


def _heading(op: Op, top: _Top, joined: bool, where: str) -> list[str]:
    """Return the title that names the columns, if any. A rule or units may stand below it."""
    titles = [title for title in top.titles.values() if any(map(str.isalpha, "".join(title)))]
    titles = [title[0].split("_") if joined and len(title) == 1 else title for title in titles]
    naming_ones = (title for title in reversed(titles) if naming.by_names(op, title, where))
    return next(naming_ones, titles[-1] if titles else [])


def _labels(count: int, heading: list[str], header: Header | None) -> list[str]:
    """Return what messages call each column."""
    for names in (heading, header.columns if header else []):
        if len(names) == count:
            return [f"column {i} ({name[:24]})" for i, name in enumerate(names, 1)]
    return [f"column {i + 1}" for i in range(count)]


def _read_top(name: str, lines: Lines, wishes: Wishes) -> _Top:
    top = _Top()
    while line := lines.next_line():
        text, where = line.decode(), f"{name}:{lines.number}"
        if not (fields := fields_of(text)):
            _read_comment(top, text, where)
            continue
        named, formula = top.stated.get("op"), top.stated.get("function")
        op = operation(named, where, formula) if named else wishes.only_op(name)
        # Only the values tell a case from a title: words may stand in any other column.
        names = list(wishes.columns) or _heading(op, top, False, where) or top.stated.get("columns")
        columns, read = None if op.takes_rows else naming.by_names(op, names or [], where), fields
        if columns and len(columns) == len(fields):
            read = [fields[columns.index(c)] for c in (*naming.inputs_of(op, columns), "result")]
        if not naming.is_title(read, digits(op.source)):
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


def _read_comment(top: _Top, text: str, where: str) -> None:
    words = [word.lower() for word in comment_of(text)]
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
        value = operation(value, where, top.stated.get("function")).name
    elif key == "function":
        value = text.partition(":")[2].strip()
    elif key == "claim":
        value = _claim_in(text.lower())
        claim_of(value, where)
    elif key == "columns":
        value = words[1:]
    top.stated[key] = value


def _claim_in(text: str) -> dict[str, str]:
    """Parse a header's claim. Commas separate its fields, except within the parameters."""
    parameters = re.search(r'\bparameters=([^\s";|]*)', text)
    words = comment_of(text.replace(parameters[0], "") if parameters else text)[1:]
    stated = dict(word.partition("=")[::2] for word in words if word != "default")
    return stated | ({"parameters": parameters[1].rstrip(",")} if parameters else {})


def _columns(
    op: Op, fields: list[str], heading: list[str], header: Header | None, wishes: Wishes, where: str
) -> tuple[list[str], Literal["option", "heading", "header", "place"]]:
    """Return the column of each field, and the source of that knowledge."""
    if wishes.columns:
        return naming.by_option(op, list(wishes.columns), len(fields), where), "option"
    if columns := naming.by_heading(op, heading, len(fields), where):
        return columns, "heading"
    stated = header.columns if header else []
    if len(stated) == len(fields) and (
        columns := naming.by_heading(op, stated, len(fields), where)
    ):
        return columns, "header"
    # This is a range file without its `match` column.
    if len(naming.inputs_of(op, stated)) > op.arity:
        if len(fields) != 3:
            raise HalfcheckError(f"{where}: a range is first, last and result")
        return ["first", "last", "result"], "header"
    columns = naming.by_position(op, fields, where)
    named = naming.by_names(op, stated, where) or columns
    if named[: op.arity + 1] != columns[: op.arity + 1]:
        raise HalfcheckError(
            f"{where}: {len(fields)} fields, but the header's columns are {' '.join(stated)}; "
            "say which is which with --columns"
        )
    return columns, "place"
