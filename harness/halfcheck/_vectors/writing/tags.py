"""What each case is there to catch, and how its result may vary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Words, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._oracle import compute, matches
from halfcheck._vectors.fields import MATCHES, PLAIN, words


class Tagged(NamedTuple):
    tags: NDArray[np.uint8]  # indices into the words of that column
    variants: Words  # equal for cases that test the same thing in the same way


def tag(op: Op, cases: Cases) -> Tagged:
    own = [*op.family.tags, PLAIN]
    tags = np.full(cases.shape[1], own.index(PLAIN), np.uint8)
    variants = np.zeros(cases.shape[1], np.uint64)
    for name, values in op.family.marks(op, cases):
        if name:
            np.minimum(tags, own.index(name), out=tags, where=values.astype(np.bool_))
        else:
            variants = variants * np.uint64(131) + values.astype(np.uint64)
    return Tagged(np.array(list(map(words()["tag"].index, own)), np.uint8)[tags], variants)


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
        other_sign = results ^ op.result.sign_bit
        marks[matches(op, rules, cases, other_sign) & ~nan] = MATCHES.index("varies")
    marks[~defined] = MATCHES.index("any")
    return marks
