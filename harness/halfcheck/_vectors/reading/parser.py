"""The C parser of lines, and its complaints in words."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cffi import FFI

from halfcheck._build.libraries import including, load
from halfcheck._core.arrays import Words
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._report.values import plural
from halfcheck._vectors.fields import format_of
from halfcheck._vectors.reading.lines import TOO_LONG, count_lines, fields_of

_SOURCE = Path(__file__).with_suffix(".c")
_ffi: Any = FFI()
_ffi.cdef(_SOURCE.with_suffix(".h").read_text())


@cache
def _library() -> Any:
    return load(_ffi, including(_SOURCE), ["-O2"], [_SOURCE, _SOURCE.with_suffix(".h")])


class Parser:
    """Reads the `wanted` columns, in that order, from lines that have all the `columns`."""

    def __init__(self, name: str, op: Op, columns: list[str], wanted: list[str], line: int) -> None:
        self._name, self._op, self._columns, self._first = name, op, columns, line
        self.flags_hint = "if these are not flags, name the columns with --columns"
        if len(columns) > _library().MAX_FIELDS:
            raise HalfcheckError(f"{name}:{line}: more than {_library().MAX_FIELDS} fields")
        fields = {
            "fields": len(columns),
            "values": len(wanted),
            "row": [wanted.index(each) if each in wanted else -1 for each in columns],
            "largest": [format_of(op, each).mask for each in columns],
            "line": line,
            "shortest": _library().MAX_LINE,
        }
        self.state = _ffi.new("Parser *", fields)

    def parse(self, text: bytes) -> Words:
        """A row for each wanted column, and a last one of line numbers."""
        state, start = self.state, self.state.line
        out = np.empty((state.values + 1, count_lines(text)), np.uint64)
        room = _ffi.from_buffer("uint64_t[]", out)
        count = _library().parse(state, text, len(text), room, out.shape[1])
        if state.problem:
            line = text.split(b"\n")[state.line - start].decode(errors="replace")
            raise HalfcheckError(f"{self._name}:{state.line}: {self._complaint(fields_of(line))}")
        return out[:, :count]

    def _complaint(self, fields: list[str]) -> str:
        library, problem, index = _library(), self.state.problem, self.state.field
        if problem == library.TOO_LONG:
            return TOO_LONG
        if problem == library.EMPTY_FIELD:
            return f"field {index + 1} is empty"
        if problem in (library.TOO_FEW, library.TOO_MANY):
            count = f"{plural(len(fields), 'field')} where line {self._first} has"
            return f"{count} {len(self._columns)}" + "; is it cut short?" * (
                len(fields) < len(self._columns)
            )
        column, text = self._columns[index], fields[index][:40]
        fmt = format_of(self._op, column)
        hint = f"; {self.flags_hint}" * (column == "flags")
        if problem == library.WRONG_WIDTH:
            due = f"{column} {text} should have {plural(self.state.digits[index], 'digit')}"
            return due + (hint or ": fields that are joined by _ must have their full width")
        if problem == library.TOO_WIDE:
            return f"{column} {text} is too wide: {fmt.name} has {plural(fmt.bits, 'bit')}{hint}"
        if re.fullmatch(r"(?i)(0x)?(?!0x$)[0-9a-f]*[xz][0-9a-fxz]*", text):
            return f"{column} {text} has unknown (x) or undriven (z) bits from a simulator{hint}"
        if "_" in text:
            return f"{column} {text}: _ may join all the fields of every line, but not digits"
        return f"{column} {text!r} is not a bit pattern in hexadecimal{hint}"
