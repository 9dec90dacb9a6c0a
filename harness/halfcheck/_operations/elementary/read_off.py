"""Naming faults with no search, where the rules allow several results for one input."""

from collections.abc import Callable, Iterable

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.causes import Stage, Step
from halfcheck._core.counts import MAX_STEPS
from halfcheck._core.encoding import Flush, Infinity, Overflow
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._operations.arithmetic.causes.limits import (
    does_not_saturate,
    flushes_results,
    keeps_subnormals,
    saturates,
)
from halfcheck._operations.floats.causes import flushes_inputs
from halfcheck._operations.floats.rules import FloatRules
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.model import MIN_SHARE

# This makes a step from a field of the rules and the results that the field allows.
Describe = Callable[[str, Mask], Step]


def read_off(
    op: Op, claim: FloatRules, cases: Cases, got: Results, kinds: Iterable[str], describe: Describe
) -> list[Step]:
    """Return the faults that have a model, and then each kind of wrong result that is left."""

    def right(rules: FloatRules) -> Mask:
        return matches(op, rules, cases, got)

    def left(rules: FloatRules) -> list[Step]:
        wrong = ~right(rules)
        lets = ((field, wrong & right(rules.changed(**{field: True}))) for field in kinds)
        return [describe(field, mask) for field, mask in lets if mask.any()]

    steps: list[Step] = []
    rules = claim
    for step in _models():
        other = step.apply(rules)
        if (right(other) & ~right(rules)).any() and _holds(op, rules, other, cases, got):
            if len(steps) + 1 + len(left(other)) > MAX_STEPS:
                break
            steps, rules = [*steps, step], other
    return steps + left(rules)


def _models() -> list[Step]:
    largest = "gives the largest finite value"
    return [
        flushes_results.step(
            "flushes subnormal results", Stage.RANGE, 1, flush_results=Flush.EXACT
        ),
        keeps_subnormals.step("keeps subnormals", Stage.RANGE, 1, flush_results=Flush.NEVER),
        flushes_inputs.step("reads subnormal operands as zero", Stage.READ, 1, flush_inputs=True),
        saturates.step(f"{largest} on overflow", Stage.RANGE, 1, overflow=Overflow.SATURATE),
        saturates.step(f"{largest} for infinity", Stage.RANGE, 1, infinity=Infinity.SATURATE),
        does_not_saturate.step("overflows", Stage.RANGE, 1, overflow=Overflow.BY_ROUNDING),
    ]


def _holds(op: Op, rules: FloatRules, other: FloatRules, cases: Cases, got: Results) -> bool:
    """Return whether the code goes wrong wherever the other rules do, and in the same way."""
    fmt, expected, modelled = op.result, compute(op, rules, cases)[0], compute(op, other, cases)[0]
    assert isinstance(fmt, FloatFormat)
    affected = ~matches(op, rules, cases, modelled)
    follows = matches(op, other, cases, got) & ~matches(op, rules, cases, got)
    if other.flush_results == Flush.NEVER != rules.flush_results:
        follows = matches(op, other, cases, got)  # A zero may be right under both sets of rules.
    elif other.flush_results != rules.flush_results:
        # Where normal results vanish too, it is more likely that a difference cancels.
        is_normal = expected % fmt.sign_bit > fmt.min_normal + fmt.hidden_bit // 2
        is_read = cases[0] % op.source.sign_bit >= getattr(op.source, "min_normal", 0)
        if (is_normal & is_read & (got % fmt.sign_bit == 0)).any():
            return False
    # If small normal operands fail too, flushing is not the likely cause.
    if other.flush_inputs != rules.flush_inputs:
        is_small = cases[0] % op.source.sign_bit // getattr(op.source, "min_normal", 1) == 4
        if is_small.any() and matches(op, rules, cases, got)[is_small].mean() < 0.5:
            return False
    return bool(affected.any() and follows[affected].mean() >= MIN_SHARE)


def where(op: Op, codes: Results) -> str:
    """Describe these inputs in words."""
    xs = reals(op.source, codes)
    words = []
    for some in (np.sort(xs[side & np.isfinite(xs)]) for side in (np.signbit(xs), ~np.signbit(xs))):
        if len(some):
            low, high = (f"{end:.6g}" for end in (some[0], some[-1]))
            words.append(low if low == high else f"inputs from {low} to {high}")
    specials = ("-inf", xs == -np.inf), ("inf", xs == np.inf), ("NaN", np.isnan(xs))
    return " and ".join([*words, *(name for name, mask in specials if mask.any())])
