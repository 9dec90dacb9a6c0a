"""Reading JSON and npz. Both are read whole, up to a limit."""

import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError, printable
from halfcheck._vectors.fields import format_of
from halfcheck._vectors.header import Header, read_header
from halfcheck._vectors.reading import rows
from halfcheck._vectors.reading.batches import Reading, Records, Wishes, batch_of, no_flags
from halfcheck._vectors.reading.columns import by_names, by_option, inputs_of
from halfcheck._vectors.reading.unread import Unread, could_be

SIZE_LIMIT = 1 << 30
_BLOCK = 1 << 16
_HEX = re.compile(r"(0[xX])?[0-9a-fA-F]+")

Column = Callable[[str, Format], Words]
Texts = Callable[[str], Iterable[str]]  # This returns the values under a key that is not judged.


def read_json(name: str, stream: io.BufferedIOBase, wishes: Wishes) -> Reading:
    _refuse_notation(name, wishes)
    data = _loads(_whole(name, stream), name)
    header = read_header(data, name)
    if not isinstance(cases := data.get("cases"), list):
        raise HalfcheckError(f'{name}: it has no list of "cases"')

    def column(key: str, fmt: Format) -> Words:
        values = np.empty(len(cases), np.uint64)
        for i, case in enumerate(cases):
            if not isinstance(case, dict) or key not in case:
                raise HalfcheckError(f'{name}: case {i + 1}: it has no "{key}"')
            if not (isinstance(text := case[key], str) and _HEX.fullmatch(text)):
                problem = f"{json.dumps(text)[:40]} is not a string of hexadecimal digits"
                raise HalfcheckError(f"{name}: case {i + 1}: {key} {problem}")
            if (value := int(text, 16)) > fmt.mask:
                raise _too_wide(name, i, key, text[:40], fmt)
            values[i] = value
        return values

    def texts(key: str) -> Iterable[str]:
        return dict.fromkeys(_texts([case.get(key) for case in objects]))

    objects = [case for case in cases if isinstance(case, dict)]
    keys = list(dict.fromkeys(key for case in objects for key in case)) or header.columns
    if (op := header.operation).takes_rows:
        reading = rows.of_json(name, op, header, cases, wishes)
    else:
        reading = _reading(name, header, keys, column, texts, wishes)
    for key in (key for key in data if key not in (*Header.model_fields, "cases")):
        is_many = isinstance(data[key], list | dict)
        if is_many and any(could_be(reading.op.result, text) for text in _texts(data[key])):
            raise HalfcheckError(
                f'{name}: "{key[:40]}" is not judged, but could hold results; '
                'move them into "cases", or remove it'
            )
        reading.warnings.append(f"Ignored: key {printable(key[:40])}.")
    return reading


def _refuse_notation(name: str, wishes: Wishes) -> None:
    if wishes.notations:
        raise HalfcheckError(f"{name}: JSON and npz hold bit patterns, so they take no --notation")


def _texts(value: Any) -> Iterator[str]:
    """Yield every nested value, as it would be written in a text file."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list | dict):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        elif value is not None:
            yield value.decode("latin-1") if isinstance(value, bytes) else str(value)


def read_npz(name: str, stream: io.BufferedIOBase, wishes: Wishes) -> Reading:
    _refuse_notation(name, wishes)
    try:
        with np.load(io.BytesIO(_whole(name, stream)), allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > SIZE_LIMIT:
                raise HalfcheckError(f"{name}: it unpacks to more than {SIZE_LIMIT >> 30} GiB")
            if len(set(archive.files)) < len(archive.files):
                raise HalfcheckError(f"{name}: two of its arrays have the same name")
            arrays = {key: np.asarray(archive[key]) for key in archive.files}
    except _DAMAGE as error:
        raise HalfcheckError(f"{name}: not a whole npz file: {error}") from None
    header = None
    if "header" in arrays:
        text = arrays.pop("header").tolist()
        header = read_header(_loads(text, name) if isinstance(text, str | bytes) else None, name)

    if (op := header.operation if header else wishes.only_op(name)).takes_rows:
        return rows.of_arrays(name, op, header, arrays, wishes)

    def column(key: str, fmt: Format) -> Words:
        if key not in arrays:
            raise HalfcheckError(f"{name}: it has no array {key}, only {', '.join(arrays)}")
        array = arrays[key]
        # A float is taken by its bits, which is only safe where the sizes leave no doubt.
        is_same_float = array.dtype.kind == "f" and f"f{8 * array.itemsize}" == fmt.name
        if array.ndim != 1 or not (array.dtype.kind in "uib" or is_same_float):
            raise HalfcheckError(
                f"{name}: {key} must be a row of {fmt.name} bit patterns, "
                f"not {array.dtype} of shape {array.shape}"
            )
        values = array.view(f"{array.dtype.str[0]}u{array.itemsize}").astype(np.uint64)
        for i in np.flatnonzero(values > fmt.mask)[:1]:
            raise _too_wide(name, int(i), key, hex(values[i]), fmt)
        return values

    def texts(key: str) -> Iterable[str]:
        array = arrays[key]
        if array.ndim == 0 and any(other.size > 1 for other in arrays.values()):
            return ["a setting"]  # A single value, such as a seed, can't be many results.
        if array.dtype.kind not in "SUuib":
            # Floats, records, and the raw bytes that bfloat16 is saved as: any might be results.
            return ["0.0"]
        return _texts(np.unique(array).tolist())

    return _reading(name, header, list(arrays), column, texts, wishes)


_DAMAGE = (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error)


def _whole(name: str, stream: io.BufferedIOBase) -> bytes:
    raw = io.BytesIO()
    while chunk := stream.read(1 << 20):
        if raw.write(chunk) and raw.tell() > SIZE_LIMIT:
            raise HalfcheckError(f"{name}: larger than {SIZE_LIMIT >> 30} GiB; text has no limit")
    return raw.getvalue()


def _loads(raw: str | bytes, name: str) -> Any:
    if not raw.strip():
        raise HalfcheckError(f"{name}:1: the file is empty")

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise HalfcheckError(f"{name}: an object has {json.dumps(key[:40])} twice")
        return members

    try:
        return json.loads(raw, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise HalfcheckError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise HalfcheckError(f"{name}: not valid JSON: {error}") from None


def _too_wide(name: str, index: int, key: str, text: str, fmt: Format) -> HalfcheckError:
    problem = f"{key} {text} is too wide: {fmt.name} has {fmt.bits} bits"
    return HalfcheckError(f"{name}: case {index + 1}: {problem}")


def _columns(op: Op, keys: list[str], wishes: Wishes, name: str) -> list[str]:
    """Return the column of each key. --columns lists them in the file's order."""
    usual = [*op.operand_names, "result"]
    listed = f"{name}: it has {', '.join(printable(key[:40]) for key in keys)}"
    if not keys:
        raise HalfcheckError(f"{name}: it holds no case")
    if not wishes.columns:
        if not (columns := by_names(op, keys, name)):
            needs = f"{op.name} needs {' '.join(usual)}"
            raise HalfcheckError(f"{listed}, and {needs}; say which is which with --columns")
        return columns
    columns = by_option(op, list(wishes.columns), len(keys), listed)
    # Writers reorder keys freely, so --columns may have been meant for another order.
    for key, column in zip(keys, columns, strict=True):
        if key in usual[:-1] and key != column and column in usual:
            raise HalfcheckError(f"{listed}, in that order, so --columns takes {key} for {column}")
    return columns


def _reading(
    name: str, header: Header | None, keys: list[str], column: Column, texts: Texts, wishes: Wishes
) -> Reading:
    op = header.operation if header else wishes.only_op(name)
    columns = _columns(op, keys, wishes, name)
    inputs = inputs_of(op, columns)
    if wishes.flags and "flags" not in columns:
        raise no_flags(name)

    def batches() -> Iterator[Records]:
        wanted = [*inputs, "result", "flags"] if wishes.flags else [*inputs, "result"]
        read = [keys[columns.index(each)] for each in wanted]
        table = [column(key, format_of(op, each)) for key, each in zip(read, wanted, strict=True)]
        labels = [f"key {printable(key)}" for key in keys]
        unread = Unread(op, columns, labels, explicit=bool(wishes.columns))
        for index in unread.watched:
            unread.see(index, texts(keys[index]), name)
        reading.warnings += unread.warnings(name)
        if len({len(row) for row in table}) > 1:
            lengths = ", ".join(f"{key} {len(row):,}" for key, row in zip(read, table, strict=True))
            raise HalfcheckError(f"{name}: the arrays differ in length: {lengths}")
        table.append(np.arange(1, len(table[0]) + 1, dtype=np.uint64))
        for start in range(0, len(table[0]), _BLOCK):
            block = np.stack([row[start : start + _BLOCK] for row in table])
            yield batch_of(block, len(inputs), wishes.flags)

    reading = Reading(name, op, header, batches(), len(inputs) > op.arity, unit="case")
    reading.marked = bool(header) and "match" in columns
    return reading
