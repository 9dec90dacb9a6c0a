"""How one result differs from the entries of a baseline. The names of causes may change."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from halfcheck._cases import editions
from halfcheck._diagnosis import flags
from halfcheck._diagnosis.causes import NAN_NAMES, causes
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._report.baseline.file import Entry, Pin, pins_of
from halfcheck._report.model import Result
from halfcheck._report.results import result_of

# These say nothing of which results are wrong, so only a count and a digest can pin them.
_WITHOUT_PATTERN = {"unexplained", "differs-from-backend", "crash", "timeout", "not-a-value"}
_OF_BIAS = {"biased", "not-random"}
_DEVIATIONS = 6  # Chance moves a count by more standard deviations about once in 10^9 runs.

Change = tuple[Literal["new", "changed", "fixed"], str]


def _substance(pins: Sequence[Pin]) -> dict[object, tuple[int, int]]:
    """Which results are wrong, however they are divided among causes: their digests add up."""
    totals: dict[object, tuple[int, int]] = {}
    for pin in pins:
        adds = bool(re.fullmatch("[0-9a-f]{16}", pin.digest))
        key = pin.spelling if adds else (pin.spelling, pin.cause, pin.digest)
        count, digest = totals.get(key, (0, 0))
        totals[key] = count + pin.count, (digest + int(pin.digest, 16)) % 2**64 if adds else 0
    return totals


class Match:
    """One result against the entries that are about it."""

    def __init__(self, result: Result, evidence: Evidence) -> None:
        self._result, self._evidence = result, evidence

    def as_of(self, edition: int) -> Result:
        is_current = edition >= editions.CURRENT
        return self._result if is_current else result_of(self._evidence.as_of(edition))

    def _corrected_causes(self, entry: Entry) -> set[str]:
        """Edition 1 held some operations to NaNs that their hardware does not give."""
        op, claim = self._evidence.op, self._evidence.claim
        return NAN_NAMES if op.family.had_other_nans(op, claim, entry.edition) else set()

    def is_withdrawn(self, entry: Entry) -> bool:
        """Whether the entry pins only a mistake of an earlier halfcheck."""
        misread = entry.edition == editions.FIRST and self._evidence.reread
        corrected = self._corrected_causes(entry).issuperset(pin.cause for pin in entry.violations)
        return not self._result.wrong and (misread or corrected)

    def exactly(self, entry: Entry) -> list[Change]:
        earlier, then = self.as_of(entry.edition), entry.violations
        now, corrected = pins_of(earlier, entry.edition), self._corrected_causes(entry)
        if any(pin.cause in corrected for pin in then):
            now, then = (
                [pin for pin in pins if pin.cause not in corrected] for pins in (now, then)
            )
        if entry.biases:
            if changes := self._bias_changes(entry):
                return changes
            now, then = _without_bias(now), _without_bias(then)
        if self._evidence.op.family.is_random(self._evidence.op):
            return _differences_beyond_chance(now, then)
        if not any(";" in pin.digest for pin in then):  # It pins only the first of its crashes.
            now = [pin.model_copy(update={"digest": pin.digest.partition(";")[0]}) for pin in now]
        if _substance(now) != _substance(then):
            return _differences(now, then)
        return [
            ("new", f"{cause} is new, in cases that halfcheck has gained: {count:,} wrong")
            for cause, count in self._unheard_of(earlier).items()
        ]

    def _bias_changes(self, entry: Entry) -> list[Change]:
        """Inputs are compared one by one, since which are counted depends on the depth and seed."""
        was_biased = any(pin.cause in _OF_BIAS for pin in entry.violations)
        found = [each for each in self._result.violations if each.cause in _OF_BIAS]
        if found and not was_biased:
            return [("new", f"{found[0].cause} is new: {found[0].count:,} wrong")]
        now, then = self._evidence.biases, entry.biases
        if was_biased and not found and now.keys() >= then.keys():
            return [("fixed", "unexpected pass: the bias is gone")]
        growth = {x: abs(now[x]) - abs(then[x]) for x in now.keys() & then.keys()}
        grown = sorted(x for x in growth if growth[x] > self._evidence.bias_noise)
        if not (found and grown):
            return []
        worst = max(grown, key=growth.__getitem__)
        text = (
            f"the bias has grown at {len(grown):,} of {len(growth):,} inputs, "
            f"at {worst} from {then[worst]:.3g} to {now[worst]:.3g} units"
        )
        return [("changed", text)]

    def beyond_totals(self, entry: Entry) -> list[Change]:
        """For a part of the entry's cases, which can't hold more wrong results than all do."""
        total, wrong = sum(pin.count for pin in entry.violations), self.as_of(entry.edition).wrong
        if wrong > total and not self._evidence.op.family.is_random(self._evidence.op):
            return [("changed", f"{wrong:,} wrong in part of the cases, {total:,} in the baseline")]
        return []

    def _unheard_of(self, earlier: Result) -> dict[str, int]:
        """Wrong results among added cases that no pinned fault accounts for.

        A cause with a model accounts for all of its own. One without must at least show anew in
        a part of the input space where it showed before.
        """
        found = {}
        named = dict.fromkeys(finding.cause for finding in self._result.violations)
        for cause in (cause for cause in named if cause not in flags.NAMES):  # only names are new
            now, then = (
                [f for f in r.violations if f.cause == cause] for r in (self._result, earlier)
            )
            more = sum(f.count for f in now) - sum(f.count for f in then)
            before = {place: count for f in then for place, count in f.places.items()}
            grew = any(count > before.get(p, count) for f in now for p, count in f.places.items())
            if more > 0 and (not then or (cause in _WITHOUT_PATTERN and not grew)):
                found[cause] = more
        return found

    def by_cause(self, entries: list[Entry], whole: bool) -> list[Change]:
        result, pins = self._result, [pin for entry in entries for pin in entry.violations]
        if any(not self.exactly(entry) for entry in entries):  # the very same wrong results
            return []
        pinned, digests = {pin.cause for pin in pins}, {(pin.count, pin.digest) for pin in pins}
        changes: list[Change] = []
        first = {p.cause for e in entries if e.edition == editions.FIRST for p in e.violations}
        first |= (
            pinned & {flags.WRONG_FLAGS.name}
            if all(e.edition < editions.FLAGS for e in entries)
            else set()
        )
        renamed = {name for name, cause in causes().items() if cause.formerly in first}
        for pin in pins_of(result):
            if (
                pin.cause not in (pinned | renamed) - _WITHOUT_PATTERN
                and (pin.count, pin.digest) not in digests
            ):
                state = "not pinned for these cases" if pin.cause in pinned else "new"
                changes.append(("new", f"{pin.cause} is {state}: {pin.count:,} wrong"))
        if whole and result.checked and not result.wrong:
            # Modelled faults show at every depth; a stray wrong result may lie outside a sample.
            gone = pinned if result.exhaustive else pinned - _WITHOUT_PATTERN
            changes += [("fixed", f"unexpected pass: {cause} is gone") for cause in sorted(gone)]
        return changes


def _without_bias(pins: list[Pin]) -> list[Pin]:
    return [pin for pin in pins if pin.cause not in _OF_BIAS]


def _differences_beyond_chance(now: list[Pin], then: list[Pin]) -> list[Change]:
    """For code that draws its own random numbers, whose counts vary from run to run."""
    changes: list[Change] = []
    for cause in dict.fromkeys(pin.cause for pin in [*now, *then]):
        count, before = (sum(p.count for p in pins if p.cause == cause) for pins in (now, then))
        is_chance = abs(count - before) <= _DEVIATIONS * math.sqrt(count + before)
        if not (before and now and is_chance):
            changes += _differences(
                *([p for p in pins if p.cause == cause] for pins in (now, then))
            )
    return changes


def _differences(now: list[Pin], then: list[Pin]) -> list[Change]:
    changes: list[Change] = []
    for cause in dict.fromkeys(pin.cause for pin in [*now, *then]):
        found, pinned = ({pin for pin in pins if pin.cause == cause} for pins in (now, then))
        count, before = (sum(pin.count for pin in pins) for pins in (found, pinned))
        if not pinned:
            changes.append(("new", f"{cause} is new: {count:,} wrong"))
        elif not found:
            changes.append(("fixed", f"unexpected pass: {cause} is gone ({before:,} were wrong)"))
        elif count != before:
            changes.append(("changed", f"{cause}: {count:,} wrong, {before:,} in the baseline"))
        elif found != pinned:
            changes.append(("changed", f"{cause}: {count:,} wrong as before, but other results"))
    return changes
