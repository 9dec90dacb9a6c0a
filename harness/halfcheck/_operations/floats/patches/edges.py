"""Where exactly a region begins and ends."""

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import F64, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.rules import Word64
from halfcheck._operations.floats.patch import END_KEY, INFINITY_KEY, Patch
from halfcheck._operations.floats.patches.zones import landmarks
from halfcheck._operations.floats.rules import FloatRules
from halfcheck._oracle.arrays import call, matches
from halfcheck._oracle.rulebook import Evaluate

_STEPS = 1024


def locate(op: Op, rules: FloatRules, cases: Cases) -> Words:
    """Return each case's key, with its sign as the top bit."""
    keys = np.empty(cases.shape[1], np.uint64)
    call("locate_all", op, rules, cases, keys)
    return keys


def narrowed(
    op: Op, rules: FloatRules, patch: Patch, pair: Cases, evaluate: Evaluate | None
) -> tuple[int, int]:
    """Return the keys of the closest two cases of which one needs the law and one forbids it."""
    fmt, patched = op.source, rules.changed(patches=(patch,))
    if evaluate and op.arity == 1 and isinstance(fmt, FloatFormat) and fmt.bits > 16:
        needs, forbids = pair[0].tolist()
        allows, forbids = needs, forbids & ~fmt.sign_bit | needs & fmt.sign_bit
        while abs(forbids - allows) > 1:
            steps = min(abs(forbids - allows), _STEPS)
            codes = [allows + (forbids - allows) * i // steps for i in range(steps + 1)]
            cases, got = evaluate(np.array([codes], np.uint64))
            fits = matches(op, patched, cases, got)
            if len(fits) < len(codes) or not (count := int(np.argmin(fits))):
                break
            allows, forbids = codes[count - 1 : count + 1]
            fixed = np.flatnonzero(~matches(op, rules, cases, got)[:count])
            needs = codes[fixed[-1]] if len(fixed) else needs
        pair = np.array([[needs, forbids]], np.uint64)
    first, second = (locate(op, rules, pair) % END_KEY).tolist()
    return first, second


def start(op: Op, before: int, first: int) -> Word64:
    """Return the likeliest key above `before`, up to `first`."""
    marks = [mark for mark in landmarks(op) if before < mark <= first]
    if not marks:
        return _roundest(before, first)
    return Word64(marks[0] if marks[0] <= 1 and first < F64.one else marks[-1])


def end(op: Op, last: int, after: int, reach: int) -> Word64:
    """Return the likeliest key above `last`, up to `after`, for the end of a region.

    `reach` is the highest key at which the law is seen to hold.
    """
    marks = [mark for mark in landmarks(op) if last < mark <= after]
    if not marks:
        return _roundest(last, after)
    if last < F64.one or reach < INFINITY_KEY:
        return Word64(marks[0])
    return Word64(marks[-1] if reach > INFINITY_KEY else min(marks[-1], INFINITY_KEY + 1))


def _roundest(low: int, high: int) -> Word64:
    """Return the roundest key up to `high`, or the key after `low` if `low` is rounder."""
    spare = max((low ^ high).bit_length() - 1, 0)
    return Word64(low + 1 if low % (2 << spare) == 0 else high >> spare << spare)
