"""Reading cases that have a file for each column, as a Verilog bench keeps them."""

import io
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.fields import digits, format_of, length_of
from halfcheck._vectors.reading import rows
from halfcheck._vectors.reading.batches import Reading, Records, Wishes, batch_of, no_flags
from halfcheck._vectors.reading.columns import by_option, is_title, is_value
from halfcheck._vectors.reading.file_names import UNKNOWN, named_columns, needed_columns
from halfcheck._vectors.reading.lines import Lines, cut_short
from halfcheck._vectors.reading.memory import uncommented, words_of
from halfcheck._vectors.reading.notation import BINARY, full_width
from halfcheck._vectors.reading.spelling import SAMPLE, Spelling, spelling_of

# A file holds one column or whole cases. With several words on a line, it may be either.
Shape = Literal["column", "whole", "either"]
_LINES_FOR_SHAPE = 64
_BLOCK = 1 << 16


def shape_of(name: str, stream: io.BufferedIOBase, op: Op, named: int) -> Shape:
    """Return the shape of a text file without a header. `named` counts the --columns."""
    lines = [
        fields for _, fields in islice(uncommented(name, Lines(name, stream)), _LINES_FOR_SHAPE)
    ]
    has_address = any(field.startswith("@") for field in chain(*lines))
    lines = [fields for fields in lines if has_address or not is_title(fields, digits(op.source))]
    words = [field for field in chain(*lines) if not field.startswith("@")]
    if _are_joined_cases(op, words):
        return "whole"
    has_one_word = {len(fields) for fields in lines} == {1}
    is_too_wide = bool(named and lines) and len(lines[0]) > named and all(map(is_value, words))
    return (
        "column" if has_address or has_one_word or (is_too_wide and not op.takes_rows) else "either"
    )


def _are_joined_cases(op: Op, words: list[str]) -> bool:
    """Return whether _ separates whole fields, as in 3c00_4000_4200, and not digits."""
    formats = [format_of(op, column) for column in needed_columns(op)]
    if not words or op.takes_rows:
        return False
    sizes = {len(word.replace("_", "")) for word in words}
    if all(map(BINARY.fullmatch, words)) and any(sizes == {fmt.bits} for fmt in formats):
        return False
    widths = [len(part) for part in words[0].split("_")][: len(formats)]
    in_hex = [full_width(fmt, "hex") for fmt in formats]
    return sorted(widths) in (sorted(in_hex), sorted(fmt.bits for fmt in formats))


def are_columns(op: Op, shapes: Mapping[str, Shape]) -> bool:
    """Return whether these files hold one set of cases between them."""
    single = [name for name, shape in shapes.items() if shape == "column"]
    several = [name for name, shape in shapes.items() if shape != "column"]
    is_named = set(needed_columns(op)) <= set(named_columns(op, list(shapes)))
    if not several or (is_named and "whole" not in shapes.values()):
        return True
    if single:
        raise HalfcheckError(
            f"{single[0]} holds one column, but {several[0]} does not; give either a file for each "
            f"of {' '.join(needed_columns(op))}, or files that each hold whole cases"
        )
    return False


def _order(op: Op, names: list[str], wishes: Wishes) -> tuple[list[str], bool]:
    """Return the column of each file, and whether that is certain."""
    listed, needed = " ".join(names), needed_columns(op)
    if wishes.columns:
        if len(wishes.columns) != len(names):
            count = f"{plural(len(names), 'file')} of one column each"
            raise HalfcheckError(f"{listed}: {count}, but {len(wishes.columns)} --columns")
        if op.takes_rows:
            return list(wishes.columns), True
        return by_option(op, list(wishes.columns), len(names), listed), True
    columns = named_columns(op, names)
    if op.takes_rows and UNKNOWN not in columns:
        return columns, True
    missing = [column for column in needed if column not in columns]
    unknown = columns.count(UNKNOWN)
    if wishes.flags and "flags" not in columns and unknown > len(missing):
        missing.append("flags")
    if unknown != len(missing):
        raise HalfcheckError(
            f"{listed}: each holds one column, and {op.name} takes {' '.join(needed)}; give a file "
            "for each, and say what the files are with --columns (- for one to ignore)"
        )
    in_turn = iter(missing)
    return [next(in_turn) if each == UNKNOWN else each for each in columns], unknown <= 1


class _File:
    """One column's file, of which the start has been read."""

    def __init__(self, name: str, stream: io.BufferedIOBase, width: int) -> None:
        self.name, self.titles, self._lines = name, list[int](), Lines(name, stream)
        lines = uncommented(name, self._lines)
        for number, fields in lines:
            if fields[0].startswith("@") or not is_title(fields, width):
                self._words = words_of(name, chain([(number, fields)], lines))
                break
            self.titles.append(number)
        else:
            self._words = iter(())
        self.sample = list(islice(self._words, SAMPLE))
        if not self.sample:
            raise HalfcheckError(f"{name}: it holds no value")

    def read(self, column: str, spelling: Spelling) -> "_Memory":
        numbers, last = array("Q"), self.sample[0]
        shortest = len(last.text)
        for word in chain(self.sample, self._words):
            shortest, last = min(shortest, len(last.text)), word
            (code,) = spelling.codes(column, [word.text], f"{self.name}:{word.line}")
            spelling.see(column, word.text)
            numbers.extend((word.address, code, word.line))
        is_unended = last.line == self._lines.number and not self._lines.is_ended
        if is_unended and spelling.may_be_cut(column, last.text, shortest):
            raise cut_short(f"{self.name}:{last.line}")
        table = np.frombuffer(numbers, np.uint64).reshape(-1, 3)
        addresses, codes, lines = table[np.argsort(table[:, 0], kind="stable")].T
        for i in np.flatnonzero(addresses[1:] == addresses[:-1])[:1]:
            raise HalfcheckError(
                f"{self.name}:{lines[i + 1]}: address @{addresses[i]:x} already has a value, from "
                f"line {lines[i]}"
            )
        return _Memory(self.name, addresses, codes, lines)


@dataclass(frozen=True)
class _Memory:
    """All of one column, by ascending address."""

    name: str
    addresses: Words
    codes: Words
    lines: Words


def _check_alike(op: Op, memories: Mapping[str, _Memory]) -> None:
    """Check that every file has a value for every case, at the same address."""
    counts = {len(each.codes) / length_of(op, column) for column, each in memories.items()}
    if len(counts) > 1 or not counts.pop().is_integer():
        has = ", ".join(f"{each.name} has {len(each.codes):,}" for each in memories.values())
        expected = ", ".join(f"{length_of(op, column)} of {column}" for column in memories)
        each_case = f"; each {op.noun} takes {expected}" if op.takes_rows else ""
        raise HalfcheckError(f"the files differ in how many values they hold: {has}{each_case}")
    expected_at: dict[str, Words] = {}
    for column, memory in memories.items():
        lanes = np.uint64(length_of(op, column))
        first = next(iter(memories))
        expected_at[column] = memory.addresses[:: int(lanes)] // lanes
        for i in np.flatnonzero(expected_at[column] != expected_at[first])[:1]:
            at, other = i * int(lanes), i * length_of(op, first)
            raise HalfcheckError(
                f"{memory.name}:{memory.lines[at]}: case {i + 1} is at address "
                f"@{memory.addresses[at]:x}, but in {memories[first].name} at "
                f"@{memories[first].addresses[other]:x}"
            )


def read_column_files(
    streams: Mapping[str, io.BufferedIOBase], shapes: Sequence[Shape], wishes: Wishes
) -> Reading:
    """Read a file for each column. The file of results supplies the name and line numbers."""
    names = list(streams)
    op = wishes.only_op(names[0])
    columns, is_certain = _order(op, names, wishes)
    if wishes.flags and "flags" not in columns:
        raise no_flags(" ".join(names))
    if op.takes_rows:
        read = [column for column in columns if column not in ("-", "expected")]
        wanted = [operand.name for operand in rows.operands_named(op, read, " ".join(names))]
        judged = next(form[-1].name for form in op.output_forms if form[-1].name in wanted)
    else:
        wanted, judged = [*(operand.name for operand in op.sorted_inputs), "result"], "result"
        if "flags" in columns:
            wanted.append("flags")
    read_as = ", ".join(f"{name} as {column}" for name, column in zip(names, columns, strict=True))
    spelled = f"say what each file is with --columns, as in --columns={','.join(columns)}"
    order_doubt = ""
    if not is_certain:
        order_doubt = f"the files' names don't say which is which (read {read_as}); {spelled}"
    elif "column" not in shapes and not wishes.columns:
        order_doubt = (
            f"these files may hold a column each (read {read_as}), or whole cases; {spelled}, or "
            "verify them one at a time"
        )

    files = {}
    for column in wanted:
        name = names[columns.index(column)]
        files[column] = _File(name, streams[name], digits(format_of(op, column)))
    name = files[judged].name
    samples = {column: [word.text for word in file.sample] for column, file in files.items()}
    is_whole = all(len(sample) < SAMPLE for sample in samples.values())
    spelling = spelling_of(op, samples, is_whole, wishes.notations, " ".join(names))
    try:
        memories = {column: file.read(column, spelling) for column, file in files.items()}
        _check_alike(op, memories)
    except HalfcheckError as error:
        raise HalfcheckError("; ".join(filter(None, [str(error), order_doubt]))) from None

    if op.takes_rows:
        arrays = {c: each.codes.reshape(-1, length_of(op, c)) for c, each in memories.items()}
        lines = memories[judged].lines[:: length_of(op, judged)]
        reading = rows.of_memories(name, op, arrays, lines, wishes)
    else:
        table = np.stack([*(each.codes for each in memories.values()), memories[judged].lines])
        reading = Reading(name, op, None, _batches(table, op.arity, wishes.flags))
    reading.spelling, reading.order_doubt = spelling, order_doubt
    reading.notes.append(f"Read {read_as}.")
    if order_doubt:
        reading.warnings.append(f"Read {read_as}.")
    for name, column in zip(names, columns, strict=True):
        if column not in wanted:
            reading.warnings.append(f"Ignored: {name}.")
        elif column == "flags" and not wishes.flags:
            reading.warnings.append(f"Not checked without --flags: {name}.")
    for file in files.values():
        reading.warnings += [
            f"Read as a heading, and not judged: {file.name}:{line}." for line in file.titles[:1]
        ]
    return reading


def _batches(table: Words, inputs: int, flags: bool) -> Iterator[Records]:
    for start in range(0, table.shape[1], _BLOCK):
        yield batch_of(np.ascontiguousarray(table[:, start : start + _BLOCK]), inputs, flags)
