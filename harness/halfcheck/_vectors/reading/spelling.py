"""Which notation each column is in: the one that --notation states, or that its words show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.fields import format_of
from halfcheck._vectors.reading.notation import (
    BINARY,
    HEX,
    NOTATIONS,
    Notation,
    code_of,
    code_or_none,
    digit_count,
    full_width,
    is_number,
)

SAMPLE = 4096  # This many lines or words of a file are used to guess its notation.
EVERY_COLUMN = ""  # This is the key of a notation that is stated without a column.
Stated = Mapping[str, Notation]


def parse_stated(text: str) -> Stated:
    """Parse --notation, which is one word, or COLUMN=WORD pairs with commas between them."""
    stated: dict[str, Notation] = {}
    for item in text.lower().replace(",", " ").split():
        column, _, word = item.rpartition("=")
        if word not in NOTATIONS:
            raise HalfcheckError(f"--notation: {word!r} is not one of {', '.join(NOTATIONS)}")
        if column in stated:
            raise HalfcheckError(f"--notation: {column or 'every column'} is given twice")
        stated[column] = word
    return stated


@dataclass(frozen=True)
class _Column:
    """The distinct words that a column starts with."""

    format: Format
    words: list[str]

    def widths(self, notation: Notation) -> set[int]:
        return {digit_count(word, notation) for word in self.words}

    def is_padded(self, notation: Notation) -> bool:
        return self.widths(notation) == {full_width(self.format, notation)}

    def codes(self, notation: Notation) -> list[int | None]:
        return [code_or_none(word, self.format, notation) for word in self.words]

    def could_be_binary(self) -> bool:
        return self.format.bits > 1 and all(map(BINARY.fullmatch, self.words))

    def looks_binary(self) -> bool:
        is_prefixed = all(word[:2].lower() == "0b" for word in self.words)
        return self.could_be_binary() and (is_prefixed or self.is_padded("binary"))

    def evident(self) -> Notation | None:
        """Return the notation that most words show, so that a damaged word is blamed alone."""
        numbers = [word for word in self.words if is_number(word)]
        only_numbers = sum(not HEX.fullmatch(word) for word in numbers)
        if only_numbers > len(self.words) - len(numbers):
            return "value"
        binary = [word for word in self.words if BINARY.fullmatch(word)]
        if 2 * len(binary) >= len(self.words) and any(map(self._is_only_binary, binary)):
            return "binary"
        return "hex" if any(map(_is_only_hex, self.words)) else None

    def mixes_values_and_bits(self) -> bool:
        """Detect a column like 4000, 4400 and nan, where a bench printed only NaN as a value."""
        widths = [digit_count(word, "hex") for word in self.words if HEX.fullmatch(word)]
        is_padded = set(widths) == {full_width(self.format, "hex")}
        return is_padded and widths[0] > 1 and 2 * len(widths) >= len(self.words)

    def _is_only_binary(self, word: str) -> bool:
        if code_or_none(word, self.format, "hex") is not None:
            return False
        is_padded = digit_count(word, "binary") >= self.format.bits > 1
        # Without leading zeros, a word such as 100 may be decimal.
        return is_padded or not word.isdigit() or len(word) > len(str(self.format.mask))


def _is_only_hex(word: str) -> bool:
    if BINARY.fullmatch(word) or not HEX.fullmatch(word):
        return False
    return not word.isdigit() or word.startswith("0")


@dataclass
class Spelling:
    """How the columns of one file, or of one set of files, are read."""

    formats: Mapping[str, Format]
    notations: dict[str, Notation]
    # These columns' notations are guesses. A pass confirms them, but a failure proves nothing.
    guesses: dict[str, str] = field(default_factory=dict)

    def codes(self, column: str, words: Iterable[str], where: str) -> list[int]:
        fmt, notation = self.formats[column], self.notations[column]
        try:
            return [code_of(word, fmt, notation) for word in words]
        except ValueError as error:
            raise HalfcheckError(f"{where}: {column} {error}{self.hint(column)}") from None

    def see(self, column: str, word: str) -> None:
        """Drop a column's guess if a word after the sample shows that it is hexadecimal."""
        if column in self.guesses and _is_only_hex(word):
            del self.guesses[column]

    def may_be_cut(self, column: str, word: str, shortest: int) -> bool:
        """Return whether a file's last word may be cut off, being shorter than all above it."""
        # Values differ in length anyway, so a short one proves nothing.
        return self.notations[column] != "value" and len(word) < shortest

    def hint(self, column: str) -> str:
        """Return a hint to append to a complaint about a word, if the notation is a guess."""
        if column not in self.guesses:
            return ""
        return f"; {self.guesses[column]}"

    def doubt(self, name: str) -> str:
        """Return the error to give in place of a failure, or "" if nothing was guessed."""
        return next((f"{name}: {guess}" for guess in self.guesses.values()), "")

    def warnings(self) -> list[str]:
        guessed = ", ".join(f"{column} as {self.notations[column]}" for column in self.guesses)
        return [f"Without --notation, the digits leave a doubt; read {guessed}."] if guessed else []

    def valued(self) -> list[str]:
        """Return the columns of floats that hold values, and so don't say which NaN is meant."""
        return [
            column
            for column, notation in self.notations.items()
            if notation == "value" and isinstance(self.formats[column], FloatFormat)
        ]


def spelling_of(
    op: Op, samples: Mapping[str, Sequence[str]], is_whole: bool, stated: Stated, where: str
) -> Spelling:
    """Choose each column's notation from its first words. `is_whole` means there are no more."""
    for name in stated.keys() - {EVERY_COLUMN, *samples}:
        raise HalfcheckError(
            f"{where}: --notation names {name}, but the columns that are read are "
            f"{' '.join(samples)}"
        )
    columns = {
        name: _Column(format_of(op, name), list(dict.fromkeys(words)))
        for name, words in samples.items()
    }
    known: dict[str, Notation] = {}
    for name, column in columns.items():
        if name == "flags":
            continue
        if notation := stated.get(name) or stated.get(EVERY_COLUMN):
            known[name] = notation
        elif notation := column.evident():
            if notation == "value" and column.mixes_values_and_bits():
                raise HalfcheckError(f"{where}: {_question(name, column, ['hex', 'value'])}")
            known[name] = notation

    spelling = Spelling({name: column.format for name, column in columns.items()}, dict(known))
    others = [(columns[name], notation) for name, notation in known.items()]
    for name, column in columns.items():
        if name in known or name == "flags":
            continue
        likeliest, rivals = _likeliest(column, others)
        if is_whole:
            rivals = [rival for rival in rivals if _reads_otherwise(column, rival, likeliest)]
        spelling.notations[name] = likeliest
        if rivals:
            spelling.guesses[name] = _question(name, column, [likeliest, *rivals])
        if "binary" in rivals and column.looks_binary():
            raise HalfcheckError(spelling.doubt(where))
    if "flags" in columns:
        # Flags are seldom printed as the values are, so they are stated only by name.
        beside = set(spelling.notations.values())
        spelling.notations["flags"] = stated.get("flags") or _of_flags(columns["flags"], beside)
    return spelling


def _of_flags(column: _Column, beside: set[Notation]) -> Notation:
    if column.is_padded("hex"):
        return "hex"
    is_binary = column.looks_binary() or (column.could_be_binary() and beside == {"binary"})
    return "binary" if is_binary or column.evident() == "binary" else "hex"


def _likeliest(
    column: _Column, others: list[tuple[_Column, Notation]]
) -> tuple[Notation, list[Notation]]:
    """Return the likeliest notation of a column of ambiguous digits, and its rivals."""
    beside = {notation for _, notation in others}
    if column.format.bits == 1:
        return "hex", []
    if column.could_be_binary() and "binary" in beside:
        # The columns of a line are printed alike: all with leading zeros, or all without.
        is_bare = any(not other.is_padded("binary") for other, each in others if each == "binary")
        if column.looks_binary() or (is_bare and not column.is_padded("hex")):
            return "binary", []
        return ("hex", ["binary"]) if column.is_padded("hex") else ("binary", ["hex"])
    widths = column.widths("hex")
    is_like_hex = any(each == "hex" and other.widths("hex") == widths for other, each in others)
    if column.looks_binary():
        return "hex", [] if is_like_hex else ["binary"]
    rivals: list[Notation] = []
    if column.could_be_binary() and not column.is_padded("hex") and "hex" not in beside:
        rivals.append("binary")
    has_leading_zeros = any(len(word) > 1 and word[0] == "0" for word in column.words)
    if not has_leading_zeros and ("value" in beside or not column.is_padded("hex")):
        rivals.append("value")
        if isinstance(column.format, FloatFormat):
            rivals.append("decimal")
    return "hex", rivals


def _reads_otherwise(column: _Column, rival: Notation, likeliest: Notation) -> bool:
    codes = column.codes(rival)
    return None not in codes and codes != column.codes(likeliest)


def _question(name: str, column: _Column, notations: Sequence[str]) -> str:
    words = (word for word in column.words if HEX.fullmatch(word))
    example = max(words, key=lambda word: len(word.lstrip("0")), default=column.words[0])
    options = " or ".join(f"--notation {name}={notation}" for notation in notations)
    return (
        f"{name} {example[:70]} can be read in more than one way; say which with {options} "
        f"(without {name}=, it holds for every column)"
    )
