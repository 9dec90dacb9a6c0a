"""Reading JSON and npz. Both are read whole, up to a limit."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from halfcheck._errors import HalfcheckError
from halfcheck._formats import Format
from halfcheck._ops import catalog
from halfcheck._oracle import Words
from halfcheck._vectors.columns import inputs_of
from halfcheck._vectors.header import Header, read_header
from halfcheck._vectors.reading import Batch, Reading, Wishes, batch_of, no_flags
from halfcheck._vectors.table import format_of

SIZE_LIMIT = 1 << 30
_BLOCK = 1 << 16
_HEX = re.compile(r"(0[xX])?[0-9a-fA-F]+")

Column = Callable[[str, Format], Words]


def read_json(name: str, stream: io.BufferedIOBase, wishes: Wishes) -> Reading:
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

    present = list(cases[0]) if cases and isinstance(cases[0], dict) else header.columns
    return _reading(name, header, present, column, wishes)


def read_npz(name: str, stream: io.BufferedIOBase, wishes: Wishes) -> Reading:
    try:
        with np.load(io.BytesIO(_whole(name, stream)), allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > SIZE_LIMIT:
                raise HalfcheckError(f"{name}: it unpacks to more than {SIZE_LIMIT >> 30} GiB")
            arrays = {key: np.asarray(archive[key]) for key in archive.files}
    except _DAMAGE as error:
        raise HalfcheckError(f"{name}: not a whole npz file: {error}") from None
    header = None
    if "header" in arrays:
        text = arrays["header"].tolist()
        header = read_header(_loads(text, name) if isinstance(text, str | bytes) else None, name)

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

    return _reading(name, header, list(arrays), column, wishes)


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
    try:
        return json.loads(raw)
    except json.JSONDecodeError as error:
        raise HalfcheckError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise HalfcheckError(f"{name}: not valid JSON: {error}") from None


def _too_wide(name: str, index: int, key: str, text: str, fmt: Format) -> HalfcheckError:
    problem = f"{key} {text} is too wide: {fmt.name} has {fmt.bits} bits"
    return HalfcheckError(f"{name}: case {index + 1}: {problem}")


def _reading(
    name: str, header: Header | None, present: list[str], column: Column, wishes: Wishes
) -> Reading:
    op = catalog()[header.op] if header else wishes.only_op(name)
    inputs = inputs_of(op, present)
    if wishes.flags and "flags" not in present:
        raise no_flags(name)

    def batches() -> Iterator[Batch]:
        keys = [*inputs, "result", *["flags"] * wishes.flags]
        rows = [column(key, format_of(op, key)) for key in keys]
        if len({len(row) for row in rows}) > 1:
            lengths = ", ".join(f"{key} {len(row):,}" for key, row in zip(keys, rows, strict=True))
            raise HalfcheckError(f"{name}: the arrays differ in length: {lengths}")
        rows.append(np.arange(1, len(rows[0]) + 1, dtype=np.uint64))
        for start in range(0, len(rows[0]), _BLOCK):
            block = np.stack([row[start : start + _BLOCK] for row in rows])
            yield batch_of(block, len(inputs), wishes.flags)

    return Reading(name, op, header, batches(), len(inputs) > op.arity, unit="case")
