"""How one result differs from the entries of a baseline. The names of causes may change."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Literal

from halfcheck._core.report import Result
from halfcheck._report.baseline.file import Entry, Pin, Pinned, pins_of
from halfcheck._report.results import result_of
from halfcheck._runner.evidence import Evidence

# These causes don't say which results are wrong, so only a count and a digest can pin them.
_WITHOUT_PATTERN = {"unexplained", "differs-from-backend", "crash", "timeout", "not-a-value"}
_OF_BIAS = {"biased", "not-random"}
# Chance moves a count by more standard deviations than this about once in 10^9 runs.
_DEVIATIONS = 6

Change = tuple[Literal["new", "changed", "fixed"], str]


def _substance(pins: Sequence[Pin]) -> dict[object, tuple[int, int]]:
    """Total the counts and digests, so that it does not matter how causes divide them."""
    totals: dict[object, tuple[int, int]] = {}
    for pin in pins:
        adds = bool(re.fullmatch("[0-9a-f]{16}", pin.digest))
        key = pin.spelling if adds else (pin.spelling, pin.cause, pin.digest)
        count, digest = totals.get(key, (0, 0))
        totals[key] = count + pin.count, (digest + int(pin.digest, 16)) % 2**64 if adds else 0
    return totals


def biases_of(evidence: Evidence) -> tuple[dict[str, float], float]:
    """Return the bias measured at each input, and how far chance can move one."""
    measured = (checker.biases(counts) for checker, counts in evidence.by_checker())
    return next((each for each in measured if each[0]), ({}, 0.0))


class Match:
    """A comparison of one result with its entries in a baseline."""

    def __init__(self, result: Result, evidence: Evidence) -> None:
        self._result, self._evidence = result, evidence

    def within(self, input_sets: Sequence[str]) -> Result:
        """Return what these input sets alone showed."""
        if not self._result.wrong:
            return self._result
        return result_of(self._evidence.only(input_sets), is_described=False)

    def pinned(self) -> list[Pinned]:
        """Pin each input set with a violation by itself, and all the others together."""
        spellings = self._evidence, *self._evidence.other_spellings
        names = [name for each in spellings for name in each.input_sets]
        names += [found.input_set for each in spellings for found in each.counterexamples]
        pins = {name: pins_of(self.within([name])) for name in dict.fromkeys(names)}
        found = [Pinned(input_sets=[name], violations=own) for name, own in pins.items() if own]
        if clean := [name for name, own in pins.items() if not own]:
            found.append(Pinned(input_sets=clean, violations=[]))
        return found

    def exactly(self, entry: Entry) -> list[Change]:
        if entry.biases and (changes := self._bias_changes(entry)):
            return changes
        all_now, all_then, is_same = list[Pin](), list[Pin](), True
        for pinned in entry.pinned:
            now, then = pins_of(self.within(pinned.input_sets)), pinned.violations
            if entry.biases:
                now, then = _without_bias(now), _without_bias(then)
            now = _as_detailed_as(then, now)
            is_same &= _substance(now) == _substance(then)
            all_now, all_then = all_now + now, all_then + then
        if self._evidence.spec.is_random:
            return _differences_beyond_chance(all_now, all_then)
        if not is_same:
            return _differences(all_now, all_then) or [("changed", "other cases are wrong")]
        return [
            ("new", f"{cause} is new, in cases that halfcheck has gained: {count:,} wrong")
            for cause, count in self._unheard_of(self.within(entry.input_sets)).items()
        ]

    def _bias_changes(self, entry: Entry) -> list[Change]:
        """Compare biases input by input, since the depth and seed decide which are counted."""
        was_biased = any(pin.cause in _OF_BIAS for pin in entry.violations)
        found = [each for each in self._result.violations if each.cause in _OF_BIAS]
        if found and not was_biased:
            return [("new", f"{found[0].cause} is new: {found[0].count:,} wrong")]
        (now, noise), then = biases_of(self._evidence), entry.biases
        if was_biased and not found and now.keys() >= then.keys():
            return [("fixed", "unexpected pass: the bias is gone")]
        growth = {x: abs(now[x]) - abs(then[x]) for x in now.keys() & then.keys()}
        grown = sorted(x for x in growth if growth[x] > noise)
        if not (found and grown):
            return []
        worst = max(grown, key=growth.__getitem__)
        text = (
            f"the bias has grown at {len(grown):,} of {len(growth):,} inputs, "
            f"at {worst} from {then[worst]:.3g} to {now[worst]:.3g} units"
        )
        return [("changed", text)]

    def beyond_totals(self, entry: Entry) -> list[Change]:
        """Report a change if a part of the entry's cases has more wrong results than all had."""
        total, wrong = (
            sum(pin.count for pin in entry.violations),
            self.within(entry.input_sets).wrong,
        )
        if wrong > total and not self._evidence.spec.is_random:
            return [("changed", f"{wrong:,} wrong in part of the cases, {total:,} in the baseline")]
        return []

    def _unheard_of(self, earlier: Result) -> dict[str, int]:
        """Count the wrong results in input sets without pins that no pinned fault accounts for.

        A cause with a model accounts for all of its own. One without must at least show anew in
        a part of the input space where it showed before.
        """
        found = {}
        for cause in dict.fromkeys(finding.cause for finding in self._result.violations):
            now, then = (
                [f for f in r.violations if f.cause == cause] for r in (self._result, earlier)
            )
            more = sum(f.count for f in now) - sum(f.count for f in then)
            before = {place: count for f in then for place, count in f.places.items()}
            grew = any(count > before.get(p, count) for f in now for p, count in f.places.items())
            if more > 0 and (not then or (cause in _WITHOUT_PATTERN and not grew)):
                found[cause] = more
        return found

    def by_cause(
        self, entries: list[Entry], also_known: Collection[str], whole: bool
    ) -> list[Change]:
        """Compare by cause. `also_known` has the names that reruns gave the pinned faults."""
        result, pins = self._result, [pin for entry in entries for pin in entry.violations]
        if any(not self.exactly(entry) for entry in entries):  # The very same results are wrong.
            return []
        pinned, digests = {pin.cause for pin in pins}, {(pin.count, pin.digest) for pin in pins}
        known, changes = (pinned | set(also_known)) - _WITHOUT_PATTERN, list[Change]()
        for pin in pins_of(result):
            if pin.cause not in known and (pin.count, pin.digest) not in digests:
                state = "not pinned for these cases" if pin.cause in pinned else "new"
                changes.append(("new", f"{pin.cause} is {state}: {pin.count:,} wrong"))
        if whole and result.checked and not result.wrong:
            # Modelled faults show at every depth; a stray wrong result may lie outside a sample.
            gone = pinned if result.exhaustive else pinned - _WITHOUT_PATTERN
            changes += [("fixed", f"unexpected pass: {cause} is gone") for cause in sorted(gone)]
        return changes


def _as_detailed_as(then: list[Pin], now: list[Pin]) -> list[Pin]:
    """Leave out of today's pins whatever the stored ones do not say."""
    if not then:
        return now
    if not any(pin.digest for pin in then):
        total = sum(pin.count for pin in now)
        return [then[0].model_copy(update={"count": total})] if now else []
    if not any(pin.spelling for pin in then):
        now = [pin.model_copy(update={"spelling": ""}) for pin in now]
    # The stored pins have only the first of several crashes.
    if not any(";" in pin.digest for pin in then):
        now = [pin.model_copy(update={"digest": pin.digest.partition(";")[0]}) for pin in now]
    return now


def _without_bias(pins: list[Pin]) -> list[Pin]:
    return [pin for pin in pins if pin.cause not in _OF_BIAS]


def _differences_beyond_chance(now: list[Pin], then: list[Pin]) -> list[Change]:
    """Compare counts that vary from run to run, as the code draws its own random numbers."""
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
