"""The layouts that a file is written in. Nothing here depends on the machine or the time."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import bits_type
from halfcheck._core.ops import Op
from halfcheck._vectors.fields import digits, format_of, length_of, words
from halfcheck._vectors.header import Header, in_brief

_BLOCK = 1 << 16


@dataclass(frozen=True)
class Content:
    """The content of one file, before it is given a layout."""

    op: Op
    header: Header
    columns: dict[str, NDArray[Any]]


def _lines(content: Content, template: str, names: list[str]) -> Iterator[str]:
    size = _BLOCK // max(length_of(content.op, name) for name in names)
    for start in range(0, content.header.count or 0, size):
        columns: list[list[Any]] = []
        for name in names:
            some = content.columns[name][start : start + size]
            if name in words():
                columns.append(list(map(words()[name].__getitem__, some.tolist())))
            else:
                columns += some.reshape(len(some), -1).T.tolist()
        yield "".join([template % row for row in zip(*columns, strict=True)])


def _field(content: Content, name: str, prefix: str = "", letter: str = "x") -> str:
    return "%s" if name in words() else f"{prefix}%0{digits(format_of(content.op, name))}{letter}"


def _lanes(
    content: Content, name: str, field: str, separator: str = " ", around: str = "{}"
) -> str:
    """Repeat the field once for each value that the column holds."""
    count = length_of(content.op, name)
    return field if count == 1 else around.format(separator.join([field] * count))


def _described(content: Content) -> list[str]:
    fields: dict[str, Any] = content.header.model_dump(exclude_none=True)
    fields["claim"] = " ".join(f"{k}={v}" for k, v in fields["claim"].items()) or "default"
    fields["columns"] = " ".join(fields["columns"])
    return [f"{name}: {value}" for name, value in fields.items()]


def _text(content: Content, file: IO[bytes]) -> None:
    names = list(content.columns)
    file.write("".join(f"# {line}\n" for line in _described(content)).encode())
    template = " ".join(_lanes(content, name, _field(content, name)) for name in names) + "\n"
    file.writelines(map(str.encode, _lines(content, template, names)))


def _testfloat(content: Content, file: IO[bytes]) -> None:
    names = [name for name in content.columns if name not in words()]
    template = " ".join(_lanes(content, n, _field(content, n, letter="X")) for n in names) + "\n"
    file.writelines(map(str.encode, _lines(content, template, names)))


def _json(content: Content, file: IO[bytes]) -> None:
    names = list(content.columns)
    fields = content.header.model_dump(exclude_none=True)
    members = "".join(f' "{name}": {json.dumps(value)},\n' for name, value in fields.items())
    file.write(f'{{\n{members} "cases": ['.encode())
    values = (_lanes(content, n, f'"{_field(content, n, "0x")}"', ", ", "[{}]") for n in names)
    template = ", ".join(f'"{name}": {value}' for name, value in zip(names, values, strict=True))
    for i, text in enumerate(_lines(content, f",\n  {{{template}}}", names)):
        file.write(text[i == 0 :].encode())
    file.write(b"\n ]\n}\n")


def _npz(content: Content, file: IO[bytes]) -> None:
    arrays = {"header": np.array(content.header.model_dump_json(exclude_none=True).encode())}
    for name, column in content.columns.items():
        if name in words():
            arrays[name] = np.array(words()[name], np.bytes_)[column]
        else:
            arrays[name] = column.astype(bits_type(format_of(content.op, name)))
    # np.savez's archive varies with the platform, and compression with the zlib.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.create_system, member.external_attr = 3, 0o644 << 16
            with archive.open(member, "w") as out:
                np.lib.format.write_array(out, array, (1, 0))


def _declarator(op: Op, name: str) -> str:
    lanes = length_of(op, name)
    return f"{name}[{lanes}]" if lanes > 1 else name


def _c(content: Content, file: IO[bytes]) -> None:
    from jinja2 import StrictUndefined, Template

    names = [name for name in content.columns if name != "tag"]
    fields = [
        _lanes(content, n, _field(content, n, "0x") + "u", ", ", "{{{}}}") for n in names[:-1]
    ]
    fields.append("HALFCHECK_%s")  # This is the `match` column.
    row = f"    {{{', '.join(fields)}}}, /* %s */\n"
    rows = (
        re.sub(r"HALFCHECK_[a-z-]+", lambda word: word[0].upper().replace("-", "_"), text)
        for text in _lines(content, row, [*names, "tag"])
    )
    claimed = in_brief(content.header.claim).values()
    text = Path(__file__).with_name("vectors.h.j2").read_text("utf-8")
    pieces = Template(text, undefined=StrictUndefined, keep_trailing_newline=True).generate(
        name=re.sub(r"\W", "_", "_".join(["halfcheck", content.op.name, *claimed])),
        described=_described(content),
        members={_declarator(content.op, n): 8 * format_of(content.op, n).size for n in names[:-1]},
        matches=[word.upper().replace("-", "_") for word in words()["match"]],
        count=content.header.count,
        rows=rows,
    )
    file.writelines(map(str.encode, pieces))


# Each layout has a suffix and a writer.
LAYOUTS: dict[str, tuple[str, Callable[[Content, IO[bytes]], None]]] = {
    "text": (".txt", _text),
    "ranges": (".ranges.txt", _text),
    "testfloat": (".txt", _testfloat),
    "json": (".json", _json),
    "npz": (".npz", _npz),
    "c": (".h", _c),
}
