"""The content of one file of vectors, before it is given a layout."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._claims import Claim
from halfcheck._formats import Format, IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Words, compute, matches
from halfcheck._oracle.arrays import is_nan
from halfcheck._vectors.header import Header
from halfcheck._vectors.tags import TAGS

FLAGS = IntFormat("flags", 5, False)
MATCHES = ("exact", "any-nan", "quiet-nan", "varies", "any")
WORDS = {"match": MATCHES, "tag": TAGS}  # these columns hold indices into their words


@dataclass(frozen=True)
class Table:
    op: Op
    header: Header
    columns: dict[str, NDArray[Any]]


def format_of(op: Op, column: str) -> Format:
    return {"result": op.result, "flags": FLAGS}.get(column, op.source)


def digits(fmt: Format) -> int:
    return (fmt.bits + 3) // 4


def match_column(op: Op, claim: Claim, cases: Cases) -> NDArray[np.uint8]:
    """How another result may differ from the reference's and still keep the claim."""
    first, *others = claim.behaviours(op)
    results, specified = compute(op, first, cases)
    marks = np.zeros(cases.shape[1], np.uint8)
    nan = is_nan(op.result, results)
    if claim.nan in (None, "any", "quiet"):
        marks[nan] = MATCHES.index("quiet-nan" if claim.nan == "quiet" else "any-nan")
    elif claim.nan in ("x86", "arm") and op.arity > 1:
        # Which NaN operand is passed on is the compiler's choice.
        passed_on = is_nan(op.source, cases).sum(axis=0) > (op.arity == 2)
        marks[nan & passed_on] = MATCHES.index("varies")
    for rules in others:
        marks[~matches(op, rules, cases, results)] = MATCHES.index("varies")
    if any(rules.tie == "either" for rules in (first, *others)):
        marks[_opposite_zeros(op, cases) & ~nan] = MATCHES.index("varies")
    marks[~specified] = MATCHES.index("any")
    return marks


def _opposite_zeros(op: Op, cases: Cases) -> NDArray[np.bool_]:
    either: Words = cases[0] | cases[1]
    return np.asarray((either == op.source.sign_bit) & (cases[0] != cases[1]))
