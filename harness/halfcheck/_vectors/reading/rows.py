"""Reading files of an operation on rows, in which a line is a whole case such as a block."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Words
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.ops import Op, Operand
from halfcheck._core.spec import spec_of
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError, printable
from halfcheck._vectors.fields import operand_of, words
from halfcheck._vectors.header import Header
from halfcheck._vectors.reading.batches import Reading, Records, Wishes, no_flags
from halfcheck._vectors.reading.lines import Lines, cut_short, fields_of
from halfcheck._vectors.reading.notation import full_width
from halfcheck._vectors.reading.spelling import spelling_of

_HEX = re.compile(r"(0[xX])?[0-9a-fA-F]{1,16}")
_AT_ONCE = 2048
_SAMPLE = 256  # This many rows are sampled. Each has many words.
Rows = tuple[Mapping[str, Words], Words]  # These are each operand's values, and their line numbers.


def operands_named(op: Op, names: Iterable[str], where: str) -> list[Operand]:
    """Return the named operands in order. They must be the inputs and one form of outputs."""
    names = [name for name in names if name not in words()]
    wanted = [[operand.name for operand in (*op.inputs, *form)] for form in op.output_forms]
    if sorted(names) not in map(sorted, wanted):
        given, expected = printable(" ".join(names)[:80]), ", or ".join(map(" ".join, wanted))
        raise HalfcheckError(
            f"{where}: it has {given or 'nothing'}, and {op.name} takes just {expected}"
        )
    return [operand for name in names if (operand := operand_of(op, name))]


def _values(texts: list[Any], operand: Operand, where: str) -> list[int]:
    for text in texts:
        if not (isinstance(text, str) and _HEX.fullmatch(text)):
            problem = f"{json.dumps(text)[:40]} is not a bit pattern in hexadecimal"
            raise HalfcheckError(f"{where}: {operand.name}: {problem}")
    found = [int(text, 16) for text in texts]
    if max(found) > operand.format.mask:
        raise _too_wide(where, operand, max(found))
    return found


def _too_wide(where: str, operand: Operand, value: int) -> HalfcheckError:
    size = f"{operand.format.name} has {operand.format.bits} bits"
    return HalfcheckError(f"{where}: {operand.name} {value:#x} is too wide: {size}")


def of_text(
    name: str,
    op: Op,
    header: Header | None,
    titles: list[int],
    first: bytes,
    lines: Lines,
    wishes: Wishes,
) -> Reading:
    if titles:
        raise HalfcheckError(
            f"{name}:{titles[0]}: this is no {op.noun}; make a heading a comment with #, and "
            "give any other order with --columns"
        )
    usual = [operand.name for operand in (*op.inputs, *op.outputs)]
    operands = operands_named(op, wishes.columns or (header and header.columns) or usual, name)
    ends, ours = (
        [0, *accumulate(operand.length for operand in operands)],
        set(chain(*words().values())),
    )

    spans = {
        operand.name: slice(*span) for operand, span in zip(operands, pairwise(ends), strict=True)
    }
    first_line, start = lines.number, [first, *lines.take(_SAMPLE - 1)]
    sample = [fields_of(line.decode()) for line in start]
    samples = {key: [word for row in sample for word in row[span]] for key, span in spans.items()}
    spelling = spelling_of(op, samples, len(start) < _SAMPLE, wishes.notations, name)

    def parsed(number: int, line: bytes) -> list[int]:
        where, fields = f"{name}:{number}", fields_of(line.decode())
        values = fields[: ends[-1]]
        if len(values) < ends[-1] or values[-1] in ours or not ours.issuperset(fields[ends[-1] :]):
            expected = ", ".join(f"{operand.length} of {operand.name}" for operand in operands)
            count = plural(sum(field not in ours for field in fields), "field")
            hint = "; is --length right?" if spec_of(op).uses("length") and not header else ""
            raise HalfcheckError(f"{where}: {count}, but a line has {ends[-1]}: {expected}{hint}")
        last = operands[-1]
        width = full_width(last.format, spelling.notations[last.name])
        is_short = fields == values and spelling.may_be_cut(last.name, values[-1], width)
        if is_short and not line.endswith(b"\n"):
            raise cut_short(where)
        for key in list(spelling.guesses):
            for word in values[spans[key]]:
                spelling.see(key, word)
        codes = (spelling.codes(key, values[span], where) for key, span in spans.items())
        return [*chain(*codes), number]

    def parts() -> Iterator[Rows]:
        found = (
            parsed(number, line)
            for number, line in enumerate(chain(start, iter(lines.next_line, b"")), first_line)
            if fields_of(line.decode())
        )
        while some := list(islice(found, _AT_ONCE)):
            table = np.array(some, np.uint64)
            yield {key: table[:, span] for key, span in spans.items()}, table[:, -1]

    reading = _reading(name, op, header, parts(), wishes, "")
    reading.spelling = spelling
    return reading


def of_memories(
    name: str, op: Op, arrays: Mapping[str, Words], lines: Words, wishes: Wishes
) -> Reading:
    """Read a file for each column. `lines` has the line at which each row's results start."""
    parts = ((some, lines[numbers - 1]) for some, numbers in _in_parts(arrays, len(lines)))
    return _reading(name, op, None, parts, wishes, "")


def of_json(name: str, op: Op, header: Header, cases: list[Any], wishes: Wishes) -> Reading:
    def parsed(number: int, case: Any) -> dict[str, list[int]]:
        where = f"{name}: case {number}"
        found = {}
        for operand in operands_named(op, case if isinstance(case, dict) else (), where):
            texts = (
                case[operand.name] if isinstance(case[operand.name], list) else [case[operand.name]]
            )
            if len(texts) != operand.length:
                raise HalfcheckError(
                    f"{where}: {len(texts)} of {operand.name}, not {operand.length}"
                )
            found[operand.name] = _values(texts, operand, where)
        return found

    def parts() -> Iterator[Rows]:
        rows = [parsed(number, case) for number, case in enumerate(cases, 1)]
        if any(row.keys() != rows[0].keys() for row in rows):
            raise HalfcheckError(f"{name}: its cases do not all have the same keys")
        arrays = {key: np.array([row[key] for row in rows], np.uint64) for key in chain(*rows[:1])}
        yield from _in_parts(arrays, len(rows))

    _refuse_columns(name, wishes)
    return _reading(name, op, header, parts(), wishes, "case")


def of_arrays(
    name: str, op: Op, header: Header | None, arrays: dict[str, NDArray[Any]], wishes: Wishes
) -> Reading:
    _refuse_columns(name, wishes)
    settings = [key for key, array in arrays.items() if not array.ndim and not operand_of(op, key)]
    operands, found = operands_named(op, (key for key in arrays if key not in settings), name), {}
    count = len(np.atleast_2d(arrays[max(operands, key=lambda operand: operand.length).name]))
    for operand in operands:
        array = arrays[operand.name]
        # A float is taken by its bits, which is only safe where the sizes leave no doubt.
        is_bits = (
            array.dtype.kind in "ui"
            or f"{array.dtype.kind}{8 * array.itemsize}" == operand.format.name
        )
        if (
            not is_bits
            or array.shape
            not in [(count, operand.length), (count * operand.length,)][: 1 + (operand.length == 1)]
        ):
            raise HalfcheckError(
                f"{name}: {operand.name} must be {operand.format.name} bit patterns of shape "
                f"({count}, {operand.length}), not {array.dtype} of shape {array.shape}"
            )
        bits = array.view(f"{array.dtype.str[0]}u{array.itemsize}").reshape(count, operand.length)
        for row in np.flatnonzero((bits > operand.format.mask).any(axis=1))[:1]:
            raise _too_wide(f"{name}: case {row + 1}", operand, int(bits[row].max()))
        found[operand.name] = bits
    reading = _reading(name, op, header, _in_parts(found, count), wishes, "case")
    reading.warnings += [f"Ignored: key {printable(key[:40])}." for key in settings]
    return reading


def _refuse_columns(name: str, wishes: Wishes) -> None:
    if wishes.columns:
        raise HalfcheckError(f"{name}: its arrays go by their names, so it takes no --columns")


def _in_parts(arrays: Mapping[str, Words], count: int) -> Iterator[Rows]:
    for start in range(0, count, _AT_ONCE):
        some = {
            key: rows[start : start + _AT_ONCE].astype(np.uint64) for key, rows in arrays.items()
        }
        yield some, np.arange(start, min(start + _AT_ONCE, count), dtype=np.uint64) + 1


def _reading(
    name: str, op: Op, header: Header | None, parts: Iterator[Rows], wishes: Wishes, unit: str
) -> Reading:
    if wishes.flags:
        raise no_flags(name)
    spec, stated = spec_of(op), header.count if header else None

    def batches() -> Iterator[Records]:
        count = 0
        for arrays, numbers in parts:
            form = next(form for form in op.output_forms if all(x.name in arrays for x in form))
            inputs, outputs = (
                Batch(own, tuple(arrays[each.name].reshape(-1, *each.shape) for each in own))
                for own in (op.inputs, form)
            )
            sample = spec.by_element(Sample(inputs, outputs))[1]
            got, lines = sample.outputs.words, numbers.repeat(len(sample) // len(numbers))
            yield Records(sample.inputs.words, got[0] if len(got) == 1 else got, lines)
            count += len(numbers)
        if count and stated not in (None, count):
            state = "the file is cut short: " if count < (stated or 0) else ""
            has = f"it has {plural(count, op.noun)}, and its header says {stated:,}"
            raise HalfcheckError(f"{name}: {state}{has}")

    # The header counts rows, not elements, and that is checked above.
    own = header and header.model_copy(update={"count": None})
    return Reading(name, op, own, batches(), unit=unit, marked=bool(header))
