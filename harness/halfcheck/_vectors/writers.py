"""The layouts that a table is written in. Nothing here depends on the machine or the time."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from halfcheck._oracle.arrays import bits_type
from halfcheck._vectors.table import WORDS, Table, digits, format_of

_BLOCK = 1 << 16


def _lines(table: Table, template: str, names: list[str]) -> Iterator[str]:
    for start in range(0, table.header.count or 0, _BLOCK):
        columns = [table.columns[name][start : start + _BLOCK].tolist() for name in names]
        for i, name in enumerate(names):
            if name in WORDS:
                columns[i] = [WORDS[name][index] for index in columns[i]]
        yield "".join([template % row for row in zip(*columns, strict=True)])


def _field(table: Table, name: str, prefix: str = "", letter: str = "x") -> str:
    return "%s" if name in WORDS else f"{prefix}%0{digits(format_of(table.op, name))}{letter}"


def _described(table: Table) -> list[str]:
    fields: dict[str, Any] = table.header.model_dump(exclude_none=True)
    fields["claim"] = " ".join(f"{k}={v}" for k, v in fields["claim"].items()) or "default"
    fields["columns"] = " ".join(fields["columns"])
    return [f"{name}: {value}" for name, value in fields.items()]


def _text(table: Table, file: IO[bytes]) -> None:
    names = list(table.columns)
    file.write("".join(f"# {line}\n" for line in _described(table)).encode())
    template = " ".join(_field(table, name) for name in names) + "\n"
    file.writelines(map(str.encode, _lines(table, template, names)))


def _testfloat(table: Table, file: IO[bytes]) -> None:
    names = [name for name in table.columns if name not in WORDS]
    template = " ".join(_field(table, name, letter="X") for name in names) + "\n"
    file.writelines(map(str.encode, _lines(table, template, names)))


def _json(table: Table, file: IO[bytes]) -> None:
    names = list(table.columns)
    fields = table.header.model_dump(exclude_none=True)
    members = "".join(f' "{name}": {json.dumps(value)},\n' for name, value in fields.items())
    file.write(f'{{\n{members} "cases": ['.encode())
    template = ", ".join(f'"{name}": "{_field(table, name, "0x")}"' for name in names)
    for i, text in enumerate(_lines(table, f",\n  {{{template}}}", names)):
        file.write(text[i == 0 :].encode())
    file.write(b"\n ]\n}\n")


def _npz(table: Table, file: IO[bytes]) -> None:
    arrays = {"header": np.array(table.header.model_dump_json(exclude_none=True).encode())}
    for name, column in table.columns.items():
        if name in WORDS:
            arrays[name] = np.array(WORDS[name], np.bytes_)[column]
        else:
            arrays[name] = column.astype(bits_type(format_of(table.op, name)))
    # np.savez's archive varies with the platform, and compression with the zlib.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.create_system, member.external_attr = 3, 0o644 << 16
            with archive.open(member, "w") as out:
                np.lib.format.write_array(out, array, (1, 0))


def _c(table: Table, file: IO[bytes]) -> None:
    from jinja2 import StrictUndefined, Template

    names = [name for name in table.columns if name != "tag"]
    fields = ["HALFCHECK_%s" if n == "match" else _field(table, n, "0x") + "u" for n in names]
    row = f"    {{{', '.join(fields)}}}, /* %s */\n"
    rows = (
        re.sub(r"HALFCHECK_[a-z-]+", lambda word: word[0].upper().replace("-", "_"), text)
        for text in _lines(table, row, [*names, "tag"])
    )
    claimed = table.header.claim.values()
    text = Path(__file__).with_name("vectors.h.j2").read_text("utf-8")
    pieces = Template(text, undefined=StrictUndefined, keep_trailing_newline=True).generate(
        name=re.sub(r"\W", "_", "_".join(["halfcheck", table.op.name, *claimed])),
        described=_described(table),
        members={n: 8 * format_of(table.op, n).size for n in names if n != "match"},
        matches=[word.upper().replace("-", "_") for word in WORDS["match"]],
        count=table.header.count,
        rows=rows,
    )
    file.writelines(map(str.encode, pieces))


# The suffix and the writer of each.
LAYOUTS: dict[str, tuple[str, Callable[[Table, IO[bytes]], None]]] = {
    "text": (".txt", _text),
    "ranges": (".ranges.txt", _text),
    "testfloat": (".txt", _testfloat),
    "json": (".json", _json),
    "npz": (".npz", _npz),
    "c": (".h", _c),
}
