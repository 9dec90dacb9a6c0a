"""What each case is there to catch, and how its result may vary."""

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.tags import tag
from halfcheck._core.arrays import Cases, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._oracle import compute, matches
from halfcheck._vectors.fields import MATCHES, PLAIN, words


def tag_column(op: Op, cases: Cases) -> NDArray[np.uint8]:
    known = [words()["tag"].index(name) for name in (*op.family.tags, PLAIN)]
    return np.array(known, np.uint8)[tag(op, cases).tags]


def match_column(op: Op, claim: Claim, cases: Cases) -> NDArray[np.uint8]:
    """How another result may differ from the reference's and still keep the claim."""
    first, *others = op.family.behaviours(op, claim)
    results, defined = compute(op, first, cases)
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
    for rules in (each for each in (first, *others) if each.leaves_a_choice):
        marks[op.family.may_vary(op, rules, cases, results) & ~nan] = MATCHES.index("varies")
    marks[~defined] = MATCHES.index("any")
    return marks
