"""Which column each file of a set holds, as far as its name says."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of

_RESULT_WORDS = {"result", "results", "res", "got", "actual", "out", "output", "outputs", "dut"}
# One operation's sum may be the next one's operand, so these count only beside named operands.
_ANSWER_WORDS = {"sum", "diff", "difference", "prod", "product", "quot", "quotient", "rem"}
_EXPECTED_WORDS = {"expected", "exp", "golden", "gold", "ref", "reference"}
_FLAG_WORDS = {"flags", "flag", "fflags", "exceptions"}
_INPUT_WORDS = {"in", "input", "inputs", "op", "operand", "src", "arg", "x"}
UNKNOWN = "?"


def needed_columns(op: Op) -> list[str]:
    operands = (*op.inputs, *op.outputs)
    return [operand.name for operand in operands]


def named_columns(op: Op, names: Sequence[str]) -> list[str]:
    """Return a column for each file, or UNKNOWN. No column is given to two files."""
    words = [_words_in(name) for name in names]
    shared = set.intersection(*words)  # A shared word, as in add_a.mem and add_b.mem, says nothing.
    own = [each - shared for each in words]
    meanings = _meanings(op, own)
    columns = _with_numbered_operands(op, [_column_named(each, meanings) for each in own], words)
    if set(op.operand_names) <= set(columns):
        for index, each in enumerate(own):
            if columns[index] == UNKNOWN and each & _ANSWER_WORDS:
                columns[index] = "result"
    if "result" not in columns:
        columns = ["result" if column == "expected" else column for column in columns]
    return [column if columns.count(column) == 1 else UNKNOWN for column in columns]


def _words_in(name: str) -> set[str]:
    """Split a file's name into words, treating in_a.mem, inA.mem and ina.mem alike.

    A format, such as f16, is one word.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", PurePath(name).name).lower()
    spaced = re.sub(r"[^a-z0-9]", " ", spaced)
    inputs = "|".join(sorted(_INPUT_WORDS))
    return set(re.sub(rf"\b({inputs})([abc]|\d+)\b", r"\1 \2", spaced).split())


def _meanings(op: Op, words: list[set[str]]) -> dict[str, str]:
    operands = [operand.name for operand in op.inputs]
    meanings = dict.fromkeys(_RESULT_WORDS, "result") | dict.fromkeys(_EXPECTED_WORDS, "expected")
    meanings |= dict(zip("abc", operands, strict=False))
    if len(operands) == 1:
        meanings |= dict.fromkeys(_INPUT_WORDS, operands[0])
    else:
        meanings |= {"lhs": operands[0], "rhs": operands[1]}
        # Beside a and b, y is more likely the result.
        if any("x" in each for each in words) and any("y" in each for each in words):
            meanings |= dict(zip("xyz", operands, strict=False))
    own_names = [*operands, *needed_columns(op)]
    if op.takes_rows:
        own_names += [operand.name for form in op.output_forms for operand in form]
    meanings |= spec_of(op).column_names() | {name: name for name in own_names}
    possible = {*own_names, "expected"} if "result" in own_names else set(own_names)
    return {word: column for word, column in meanings.items() if column in possible}


def _column_named(words: set[str], meanings: dict[str, str]) -> str:
    if words & _FLAG_WORDS:
        return "flags"
    columns = {meanings[word] for word in words if word in meanings}
    if columns == {"expected", "result"}:  # An example is expected_result.mem.
        return "expected"
    return columns.pop() if len(columns) == 1 else UNKNOWN


def _with_numbered_operands(op: Op, columns: list[str], words: list[set[str]]) -> list[str]:
    """Assign operands to numbered files, such as in1.mem and in2.mem."""
    numbered = []
    for index, each in enumerate(words):
        numbers = [int(word) for word in each if word.isdigit()]
        if columns[index] == UNKNOWN and each & _INPUT_WORDS and len(numbers) == 1:
            numbered.append((numbers[0], index))
    is_one_each = len(dict(numbered)) == len(numbered) == op.arity
    if op.takes_rows or not is_one_each or set(columns) & set(op.operand_names):
        return columns
    operands = dict(zip((index for _, index in sorted(numbered)), op.operand_names, strict=True))
    return [operands.get(index, column) for index, column in enumerate(columns)]
