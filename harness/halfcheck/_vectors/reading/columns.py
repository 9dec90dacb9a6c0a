"""Which field of a line is which."""

import re

from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.header import RANGE_COLUMNS
from halfcheck._vectors.reading.lines import fields_of, has_empty_field
from halfcheck._vectors.reading.notation import is_number

_RESULTS = ("result", "got", "actual", "out", "output", "res", "y", "z", "q", "r")
_SYNONYMS = {
    **dict.fromkeys(_RESULTS, "result"),
    **dict.fromkeys(("in", "input"), "x"),
    "flag": "flags",
}


def is_value(field: str) -> bool:
    """Return whether a field was meant as a value, even a malformed one."""
    field = field.replace("_", "")
    if is_number(field):
        return True
    if re.fullmatch(r"(?i)(0x)?[0-9a-fxz]{2,}|[0-9a-f]|[-+]?[0-9.]+(e[-+]?\d+)?", field):
        return True
    strays = len(re.sub(r"(?i)^0x|[0-9a-f]", "", field))
    return len(field) >= 4 and strays == 1 and bool(re.search(r"\d", field))


def is_title(fields: list[str], width: int) -> bool:
    """Return whether a line above the cases is a title. An operand has `width` digits."""
    if width > 1 and all(len(field) == 1 and field.isalpha() for field in fields):
        return True  # This is a heading such as `a b c`.
    if is_value(fields[0]) and len(re.sub("^0[xX]|_", "", fields[0])) == width:
        return False
    return not is_value(fields[0]) or sum(not is_value(field) for field in fields[:4]) >= 2


def inputs_of(op: Op, columns: list[str]) -> list[str]:
    """Return the columns that make a case, in the order that cases sort in."""
    if set(RANGE_COLUMNS) <= set(columns):
        return list(RANGE_COLUMNS)
    return [operand.name for operand in op.sorted_inputs]


def by_option(op: Op, names: list[str], fields: int, where: str) -> list[str]:
    if not (columns := by_names(op, names, where)):
        needed = " ".join([*op.operand_names, "result"])
        raise HalfcheckError(f"{where}: for {op.name}, --columns must name {needed}")
    if len(columns) != fields:
        raise HalfcheckError(f"{where}: {plural(fields, 'field')}, but {len(columns)} --columns")
    return columns


def by_names(op: Op, names: list[str], where: str) -> list[str] | None:
    """Return the columns under our names, or None unless every input and the result are named."""
    given, names = names, _ours(op, names)
    needed = [*inputs_of(op, names), "result"]
    if not set(needed) <= set(names):
        return None
    for name in (*needed, "flags"):
        if names.count(name) > 1:
            both = " and ".join(g for g, ours in zip(given, names, strict=True) if ours == name)
            raise HalfcheckError(
                f"{where}: two columns could be the {name}, {both}; say what each of "
                f"{' '.join(given)} is with --columns, and - for one to ignore"
            )
    return names


def by_heading(op: Op, heading: list[str], fields: int, where: str) -> list[str] | None:
    """Return the columns that a heading names, or None if the usual order should be used."""
    columns, names = by_names(op, heading, where), _ours(op, heading)
    if columns and len(columns) != fields:
        names_text = f"{len(columns)} columns ({' '.join(heading)})"
        raise HalfcheckError(f"{where}: {plural(fields, 'field')} under {names_text}")
    says_result = not {"result", "got"}.isdisjoint(map(str.lower, heading))
    usual = [*op.operand_names, "result", "flags"]
    # Words such as `output` also turn up in titles, so they alone don't put the order in doubt.
    telling = set(usual) - (set() if says_result else {"result"})
    moved = any(name in telling and usual.index(name) != i for i, name in enumerate(names))
    if not columns and len(names) == fields and moved:
        raise HalfcheckError(
            f"{where}: the columns are {' '.join(heading)}, and {op.name} has "
            f"{' '.join(op.operand_names)} result; say which is which with --columns"
        )
    return columns


def _ours(op: Op, names: list[str]) -> list[str]:
    synonyms = _SYNONYMS | ({"a": "x"} if op.arity == 1 else {}) | spec_of(op).column_names()
    names = [synonyms.get(name.lower(), name.lower()) for name in names]
    if "result" not in names and "expected" in names:
        names[names.index("expected")] = "result"
    return names


def fields_before_remarks(op: Op, lines: list[str], names: list[str]) -> int | None:
    """Return how many fields every line has before a last column of remarks, if there is one.

    `lines` are the first of the cases, and `names` are what the columns seem to be called.
    """
    cases = {line: fields for line in lines if (fields := fields_of(line))}
    first, counts = cases[lines[0]], set(map(len, cases.values()))
    if counts == {len(names)}:
        return None
    ours, needed = _ours(op, names), [*op.operand_names, "result"]
    if set(needed) <= set(ours):
        count = len(names) if ours[-1] in needed else len(names) - 1
    elif len(counts) > 1 or has_empty_field(lines[0]):
        count = min(counts)
        while count > len(needed) and not is_value(first[count - 1]):
            count -= 1
    else:
        return None
    if not len(needed) <= count <= len(first):
        return None
    # If a line has lost some other field, the next one moves up and would be judged in its place.
    # So the line must show that its last field is empty, or that field must never be a number.
    remarks = [fields[count] for fields in cases.values() if len(fields) > count]
    are_words = bool(remarks) and not any(map(is_value, remarks))
    without = [line for line, fields in cases.items() if len(fields) == count]
    are_shown_empty = bool(without) and all(map(has_empty_field, without))
    return count if are_words or are_shown_empty else None


def by_position(op: Op, fields: list[str], where: str) -> list[str]:
    """Name columns by position: the operands, the result, perhaps flags, and ignored words."""
    columns = [*op.operand_names, "result"]
    if len(fields) < len(columns):
        needs = f"{op.name} needs {len(columns)}: {' '.join(columns)}"
        hint = "; if each has a file of its own, give them all" if len(fields) == 1 else ""
        raise HalfcheckError(f"{where}: {plural(len(fields), 'field')}, but {needs}{hint}")
    if len(fields) > len(columns) and is_value(fields[len(columns)]):
        columns.append("flags")
    return columns + ["-"] * (len(fields) - len(columns))
