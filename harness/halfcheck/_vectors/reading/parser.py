"""The C parser of lines, and its complaints in words."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from halfcheck._build.libraries import declared, including, load
from halfcheck._core.arrays import Words
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.reading.lines import TOO_LONG, count_lines, fields_of
from halfcheck._vectors.reading.notation import code_of, code_or_none, digit_count, full_width
from halfcheck._vectors.reading.spelling import Spelling

_SOURCE = Path(__file__).with_suffix(".c")
_HEADER = _SOURCE.with_suffix(".h")


@cache
def _library() -> tuple[Any, Any]:
    ffi = declared(_HEADER.read_text())
    return ffi, load(ffi, including(_SOURCE), ["-O2"], [_SOURCE, _HEADER])


class Parser:
    """A reader of the `wanted` columns, in that order, from lines that have all the `columns`.

    The C code checks each line and reads plain hexadecimal, which is what large files hold. Any
    other notation is read here, word by word.
    """

    def __init__(
        self,
        name: str,
        spelling: Spelling,
        columns: list[str],
        wanted: list[str],
        line: int,
        has_remarks: bool,
    ) -> None:
        self._name, self._spelling, self._columns, self._first = name, spelling, columns, line
        self._wanted = wanted
        self.flags_hint = "if these are not flags, name the columns with --columns"
        self._ffi, self._library = _library()
        if len(columns) > self._library.MAX_FIELDS:
            raise HalfcheckError(f"{name}:{line}: more than {self._library.MAX_FIELDS} fields")
        fields = {
            "fields": len(columns),
            "has_remarks": has_remarks,
            "values": len(wanted),
            "row": [wanted.index(each) if each in wanted else -1 for each in columns],
            "largest": [spelling.formats[each].mask if each in wanted else 0 for each in columns],
            "line": line,
            "shortest": self._library.MAX_LINE,
        }
        self.state = self._ffi.new("Parser *", fields)

    def demand_full_width(self, column: str) -> None:
        notation = self._spelling.notations[column]
        if notation in ("hex", "binary"):
            width = full_width(self._spelling.formats[column], notation)
            self.state.digits[self._columns.index(column)] = width

    def parse(self, text: bytes) -> Words:
        """Return a row for each wanted column, and a last row of line numbers."""
        state, start, has_underscores = self.state, self.state.line, b"_" in text
        by_word = []
        for row, column in enumerate(self._wanted):
            is_plain = self._spelling.notations[column] == "hex" and not has_underscores
            state.row[self._columns.index(column)] = row if is_plain else -1
            if not is_plain:
                by_word.append(column)
        out = np.empty((state.values + 1, count_lines(text)), np.uint64)
        room = self._ffi.from_buffer("uint64_t[]", out)
        count = self._library.parse(state, text, len(text), room, out.shape[1])
        if by_word:
            self._read_words(by_word, text, start, out[:, :count])
        if state.problem:
            line = text.split(b"\n")[state.line - start].decode(errors="replace")
            raise HalfcheckError(f"{self._name}:{state.line}: {self._complaint(fields_of(line))}")
        for column in list(self._spelling.guesses):
            if state.letters[self._columns.index(column)]:
                del self._spelling.guesses[column]
        return out[:, :count]

    def _read_words(self, columns: list[str], text: bytes, start: int, table: Words) -> None:
        lines, numbers = text.decode().split("\n"), table[-1].tolist()
        cases = [fields_of(lines[number - start]) for number in numbers]
        for column in columns:
            index = self._columns.index(column)
            codes: dict[str, int] = {}
            for number, case in zip(numbers, cases, strict=True):
                if case[index] not in codes:
                    codes[case[index]] = self._code(index, case[index], number)
            table[self._wanted.index(column)] = [codes[case[index]] for case in cases]

    def _code(self, index: int, word: str, line: int) -> int:
        column = self._columns[index]
        notation = self._spelling.notations[column]
        code = code_or_none(word, self._spelling.formats[column], notation)
        width = digit_count(word, notation)
        if code is None or self.state.digits[index] not in (0, width):
            raise HalfcheckError(f"{self._name}:{line}: {self._complaint_of_word(index, word)}")
        self._spelling.see(column, word)
        self.state.two_digits[index] |= width == 2
        return code

    def _complaint(self, fields: list[str]) -> str:
        library, problem, index = self._library, self.state.problem, self.state.field
        if problem == library.TOO_LONG:
            return TOO_LONG
        if problem == library.EMPTY_FIELD:
            return f"field {index + 1} is empty"
        if problem in (library.TOO_FEW, library.TOO_MANY):
            count = f"{plural(len(fields), 'field')} where line {self._first} has"
            question = "; is it cut short?" if problem == library.TOO_FEW else ""
            return f"{count} {len(self._columns)}{question}"
        return self._complaint_of_word(index, fields[index])

    def _complaint_of_word(self, index: int, word: str) -> str:
        column = self._columns[index]
        hint = f"; {self.flags_hint}" if column == "flags" else self._spelling.hint(column)
        try:
            code_of(word, self._spelling.formats[column], self._spelling.notations[column])
        except ValueError as error:
            return f"{column} {error}{hint}"
        expected = f"{column} {word[:70]} should have {plural(self.state.digits[index], 'digit')}"
        return expected + (hint or ": fields that are joined by _ must have their full width")
