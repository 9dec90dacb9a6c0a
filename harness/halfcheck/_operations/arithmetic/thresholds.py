"""Finding in the results where zero ends, and where overflow begins."""

from collections.abc import Iterator

import numpy as np

from halfcheck._core.arrays import Cases, Results, is_nan
from halfcheck._core.causes import Hypothesis, Step
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.arrays import magnitudes
from halfcheck._operations.arithmetic.causes.limits import threshold_step
from halfcheck._operations.arithmetic.rules import Kind, RoundingRules, narrowed_format
from halfcheck._operations.floats.patches.zones import magnitude_key
from halfcheck._oracle.rulebook import Evaluate


def read_off(op: Op, rules: RoundingRules, cases: Cases, results: Results) -> Iterator[Hypothesis]:
    if not (fmt := narrowed_format(op)):
        return
    keys = magnitudes(op, rules, cases)
    large = keys >= magnitude_key(fmt, fmt.max_finite - min(2 * fmt.hidden_bit, fmt.one))
    small = (keys > 0) & (keys < magnitude_key(fmt, 2 * fmt.hidden_bit))
    zero = small & (results % fmt.sign_bit == 0)
    if zero.any():
        yield (threshold_step("zero_below", int(keys[zero].max()) + 1),)
    for field, beyond in (
        ("infinite_from", large & (results % fmt.sign_bit == fmt.max_finite + 1)),
        ("nan_from", large & is_nan(fmt, results) & (fmt.specials == "ieee")),
    ):
        if beyond.any():
            yield (threshold_step(field, int(keys[beyond].min())),)


def sharpened(
    op: Op, claim: RoundingRules, step: Step, edge_cases: Cases, evaluate: Evaluate
) -> Step:
    """Narrow a threshold between two edge cases to the exact input where the result changes."""
    field, key = step.changes[0]
    if field not in ("zero_below", "infinite_from", "nan_from") or not isinstance(key, int):
        return step
    if op.kind != Kind.CONVERT or op.source.bits <= 16:
        return step
    keys = magnitudes(op, claim, edge_cases)
    positive = (keys > 0) & (edge_cases[0] < op.source.sign_bit)
    below, above = edge_cases[0, positive & (keys < key)], edge_cases[0, positive & (keys >= key)]
    if not (len(below) and len(above)):
        return step
    low, high = int(below.max()), int(above.min())
    moved = False
    while high - low > 1:
        between = np.arange(low, high + 1, max((high - low) // 1024, 1), dtype=np.uint64)
        cases, got = evaluate(np.append(between[between < high], np.uint64(high))[None])
        edge = got == got[0] if field == "zero_below" else got != got[-1]
        before = int(np.count_nonzero(edge))
        if not 0 < before < len(got):
            return step
        low, high, moved = int(cases[0, before - 1]), int(cases[0, before]), True
    sharp = int(magnitudes(op, claim, np.array([[high]], np.uint64))[0])
    return threshold_step(field, sharp) if moved else step
