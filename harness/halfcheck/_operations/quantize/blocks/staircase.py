"""The scale that the code gives each maximum, and exactly where it steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.causes import Step
from halfcheck._core.formats import F32
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._operations.quantize.blocks.cases import source_of
from halfcheck._operations.quantize.blocks.causes import near_rule_step, threshold_step, window_step
from halfcheck._operations.quantize.blocks.rules import BlockRules, ScaleRule
from halfcheck._operations.quantize.blocks.sweeps import probes
from halfcheck._operations.quantize.formats import FORM_SHIFT, block_of
from halfcheck._oracle.arrays import call, matches
from halfcheck._oracle.rulebook import Evaluate

Numbers = NDArray[np.int64]
UNKNOWN = -1
_NEAR = 1 << 12  # A step that is always off by more float32 units than this is another rule.


class Scales(NamedTuple):
    """The bytes that the rules give each maximum."""

    expected: Numbers
    low: Numbers
    high: Numbers
    is_tiny: Mask


def scales_of(op: Op, rules: BlockRules, maxima: Words) -> Scales:
    found = np.zeros((4, len(maxima)), np.uint64)
    call("scales_all", op, rules, maxima[None], found)
    expected, low, high, is_tiny = found.view(np.int64)
    return Scales(expected, low, high, is_tiny != 0)


def scales_used(op: Op, rules: BlockRules, cases: Cases, got: Results) -> tuple[Words, Numbers]:
    """Return the finite maxima, and the scale byte that the code gave each.

    Decoded values only imply a byte. The one taken is the nearest to the rules' byte that gives all
    the results under that maximum.
    """
    finite = cases[0] <= source_of(op).max_finite
    cases, got = cases[:, finite], got[finite].astype(np.uint64)
    maxima, starts = np.unique(cases[0], return_index=True)
    if not len(got) or not got[0] >> FORM_SHIFT:
        return maxima, (got[starts] >> 8).astype(np.int64)
    sharp, used = rules.changed(early=0, late=0), np.full(len(maxima), UNKNOWN)
    for offset in (-1, 1, 0):
        shifted = sharp.changed(scale_offset=sharp.scale_offset + offset)
        fits = np.logical_and.reduceat(matches(op, shifted, cases, got), starts)
        used[fits] = scales_of(op, shifted, maxima).expected[fits]
    return maxima, used


def _steps(op: Op, rules: BlockRules, side: str) -> tuple[Numbers, Numbers]:
    """Return the lowest maximum of each scale that the rules give, and that scale."""
    top = source_of(op).max_finite
    ends = scales_of(op, rules, np.array([1, top], np.uint64)).expected
    first = ends[0] if block_of(op).is_mx else max(ends[0], 8)
    # Code that steps early may reach one more scale than the rules do.
    wanted = np.arange(first + 1, ends[1] + 1 + (side == "early"))
    low, high = np.zeros_like(wanted), np.full_like(wanted, top + 1)
    while (high - low > 1).any():
        middle = (low + high) // 2
        reached = scales_of(op, rules, middle.astype(np.uint64)).expected >= wanted
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    is_normal = high > source_of(op).min_normal
    return high[is_normal], wanted[is_normal]


def sharpened(op: Op, claim: BlockRules, step: Step, evaluate: Evaluate) -> Step:
    """Find by bisection how far each of the code's steps lies from the rule's."""
    (side, window), source = step.changes[0], source_of(op)
    if side not in ("early", "late") or not isinstance(window, int):
        return step
    at, scales = _steps(op, claim, side)
    if not len(at):
        return step

    def beside(distances: Numbers) -> Numbers:
        maxima = at - distances if side == "early" else at + distances - 1
        return np.clip(maxima, 0, source.max_finite)

    def is_off(distances: Numbers) -> Mask:
        wanted = beside(distances).astype(np.uint64)
        cases = np.stack([wanted.repeat(2), np.stack([wanted, probes(op, wanted)]).T.ravel()])
        maxima, used = scales_used(op, claim, *evaluate(cases[:, np.argsort(cases[0])]))
        used = np.append(used, UNKNOWN)[np.searchsorted(maxima, wanted)]
        return np.asarray(used == scales - (side == "late"))

    spare = F32.fraction_bits - source.fraction_bits
    limit = min((4 * window >> spare) + 2, source.hidden_bit)
    low, high = np.zeros_like(at), np.full_like(at, limit)
    while (unsettled := high - low > 1).any():
        middle = (low + high) // 2
        off = is_off(middle)
        low, high = np.where(off & unsettled, middle, low), np.where(off | ~unsettled, high, middle)
    if not low.any() or low.max() >= limit - 1:
        return step
    # These are the maxima at which the code's scale steps.
    firsts = (beside(low) + (side == "late")).astype(np.uint64)
    fractions = firsts % source.hidden_bit << spare
    is_usual = fractions == fractions[len(at) // 2]
    is_far = np.median(low) > max(_NEAR >> spare, 1)
    if block_of(op).is_mx and is_far and is_usual.mean() > 0.9:
        fraction = int(fractions[len(at) // 2]) or F32.hidden_bit
        offsets = scales - scales_of(op, claim.changed(threshold=fraction), firsts).expected
        return threshold_step(fraction, int(offsets[len(at) // 2]))
    for rule in ScaleRule if is_far else ():
        own, own_scales = _steps(op, claim.changed(scale_rule=rule), "")
        _, i, k = np.intersect1d(scales, own_scales, return_indices=True)
        offsets = firsts[i].astype(np.int64) - own[k] << spare
        if np.abs(offsets).max(initial=0) <= max(_NEAR, 1 << spare):
            return near_rule_step(
                op, rule, -int(offsets.min(initial=0)), int(offsets.max(initial=0))
            )
    words = f"by up to {plural(int(low.max()), 'unit')} of the maximum"
    return window_step(side, int(low.max()) << spare, words)
