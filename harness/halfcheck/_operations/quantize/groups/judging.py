"""What is wrong with each group: its scale, its codes, or what they decode to."""

from enum import IntEnum

import numpy as np

from halfcheck._core.arrays import Mask, Numbers, Words
from halfcheck._core.counts import NOT_FINITE
from halfcheck._operations.floats.reals import Reals, largest, rounded_to
from halfcheck._operations.quantize.groups.codebooks import Codebook
from halfcheck._operations.quantize.groups.results import Ends, Groups
from halfcheck._operations.quantize.groups.rounding import ANY_TIES, Model, gives
from halfcheck._operations.quantize.groups.scale_rules import HARMED_FROM, POWER, SEARCH, ScaleRule
from halfcheck._operations.quantize.groups.screen import screen

_MOST_LOST = 0.3  # No scale, even one that is searched for, may lose this share of a group.


class Flaw(IntEnum):
    """A group with several flaws is counted under the first."""

    NONE = 0
    NOT_FINITE = 1  # It decodes to infinity or NaN, or its zeros to something else.
    SCALE_TOO_LARGE = 2
    SCALE_TOO_SMALL = 3
    NOT_COVERED = 4  # The scale is right, but the zero point moves the codes off the group.
    MOSTLY_LOST = 5
    CODE = 6


@np.errstate(all="ignore")
def flaws(model: Model, rule: ScaleRule, groups: Groups) -> tuple[Numbers, Words]:
    """Also give each flawed group's error. A group that holds NaN or infinity has no flaw."""
    ends, is_sure = screen(groups)
    is_sure &= model.rounding == ANY_TIES and ~_may_be_flawed(rule, groups, ends)
    doubtful = np.flatnonzero((ends.amax <= largest(groups.source)) & ~is_sure)
    found, errors = np.zeros(len(groups), np.int64), np.zeros(len(groups), np.uint64)
    if len(doubtful):
        some, places = groups[doubtful].distinct()  # The calling tests repeat a few groups often.
        found[doubtful], errors[doubtful] = (
            _flaws_in_full(model, rule, some)[places],
            _errors(some)[places],
        )
    return found, np.where(found, errors, 0)


def _errors(groups: Groups) -> Reals:
    """Count the steps of the usual scale by which a group errs. Fewer than 2 are slight."""
    step = groups.ends.amax / groups.book.divisors[0] * groups.book.widest_gap
    steps = np.nan_to_num(groups.errors.max(axis=1) / step, nan=np.inf)
    return np.where(steps < 2, 0, np.minimum(steps, NOT_FINITE))


def clips(rule: ScaleRule, book: Codebook) -> bool:
    """Whether the rule's divisor is so large that the largest elements lose more than a step."""
    return rule.divisor > 1.001 * max(book.divisors) * (2 if rule.is_of_range else 1)


def _steps_clipped(rule: ScaleRule, book: Codebook) -> float:
    """A zero point is rounded by half a step, and the maximum over 128 loses a whole one."""
    beyond = max(rule.divisor - (book.highest - book.lowest), 0)
    return 0.51 + beyond if rule.is_of_range else 1.01


def _clipped(groups: Groups, ends: Ends) -> Reals:
    """Say how far each group reaches beyond what its codes can stand for."""
    book = groups.book
    a, b = ((level - groups.zero_points) * groups.scales for level in (book.lowest, book.highest))
    return np.asarray(np.maximum(ends.high - np.maximum(a, b), np.minimum(a, b) - ends.low))


def _may_be_flawed(rule: ScaleRule, groups: Groups, ends: Ends) -> Mask:
    """Mark the groups that may have a flaw although their codes are the nearest."""
    steps, clipped = abs(groups.scales) * groups.book.widest_gap, _clipped(groups, ends)
    found = (steps / 2 > _MOST_LOST * ends.amax) | (clipped > _MOST_LOST * ends.amax)
    if rule.kind != SEARCH:
        least, greatest = rule.limits(ends)
        found |= (abs(groups.scales) < least) | (abs(groups.scales) > greatest)
        found |= clipped > steps * _steps_clipped(rule, groups.book)
    found &= ends.amax >= HARMED_FROM
    return np.asarray(found | (ends.amax == 0) | ~(ends.amax + steps < largest(groups.source)))


def _flaws_in_full(model: Model, rule: ScaleRule, groups: Groups) -> Numbers:
    book, ends, scales = groups.book, groups.ends, abs(groups.scales)
    errors, matters = groups.errors, ends.amax >= HARMED_FROM
    is_right = gives(model, rule, groups).all(axis=1)
    is_lost = np.sqrt(np.mean(errors**2, axis=1)) > _MOST_LOST * ends.amax
    tests = {
        Flaw.NOT_FINITE: _is_not_finite(rule, groups) | ((ends.amax == 0) & errors.any(axis=1))
    }
    if rule.kind != SEARCH:
        (least, greatest), clipped = rule.limits(ends), _clipped(groups, ends)
        is_coarse = scales > greatest
        is_coarse[is_coarse] = _is_harmed(groups[is_coarse], greatest[is_coarse])
        # A range may be clipped by the rounding of its zero point, and of its scale.
        reach = max(book.highest - book.lowest, rule.divisor) + abs(groups.zero_points)
        allowed = _steps_clipped(rule, book) * scales * book.widest_gap + 2 * reach * rule.unit(
            scales
        )
        clips_by_rule = rule.kind == POWER or clips(rule, book)
        tests |= {
            Flaw.SCALE_TOO_LARGE: matters & is_coarse,
            Flaw.SCALE_TOO_SMALL: matters
            & (scales < least)
            & (clipped > scales * book.widest_gap / 2),
            Flaw.NOT_COVERED: matters & (clipped > allowed) & (not clips_by_rule),
        }
    tests |= {Flaw.MOSTLY_LOST: matters & is_lost & is_right, Flaw.CODE: ~is_right}
    return np.select(list(tests.values()), list(map(int, tests)), int(Flaw.NONE))


def _is_not_finite(rule: ScaleRule, groups: Groups) -> Mask:
    """A rule may itself round the largest values up. Only a scale that adds to that is at fault."""
    decoded, source = groups.decoded, groups.source
    found = ~np.isfinite(decoded)
    if rule.kind not in (SEARCH, POWER) and rule.format != "f32":
        by_rule = decoded * (rule.exact(groups.ends) / abs(groups.scales))[:, None] * (1 + 2.0**-30)
        found |= np.isinf(rounded_to(source, decoded)) & np.isfinite(rounded_to(source, by_rule))
    return np.asarray(found.any(axis=1))


def _is_harmed(groups: Groups, scales: Reals) -> Mask:
    """Whether the nearest code of some element is worse than any that these scales could give."""
    book, own = groups.book, groups.scales[:, None]
    zero_points = groups.zero_points[:, None]
    levels = book.rounded(groups.x / own + zero_points, "nearest-even")
    errors = abs((np.clip(levels, book.lowest, book.highest) - zero_points) * own - groups.x)
    gaps: float | Reals = book.widest_gap
    if len(book.levels) > 16 and not book.is_integer:
        # Another scale may move an element to the next binade, where the gaps are twice as wide.
        index = np.searchsorted(book.levels, abs(groups.x) / scales[:, None])
        gaps = 2 * np.diff(book.levels)[np.minimum(index, len(book.levels) - 2)]
    return np.asarray((errors > gaps * scales[:, None] / 2).any(axis=1))
