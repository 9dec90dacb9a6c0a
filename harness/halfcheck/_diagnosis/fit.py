"""Inferring a model of what the code does from its results on the probe.

The search is greedy, on a small working set that grows by the cases that the model gets wrong.
It only proposes: the sweep then checks the model on every case, and counts where it fails.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._diagnosis.suspects import Step, Suspect, magnitude_key, suspects, threshold_step
from halfcheck._formats import FloatFormat, is_narrow
from halfcheck._ops import ARITHMETIC, Op
from halfcheck._oracle import Cases, Job, Judge, Slot, Tally, compute, magnitudes, matches
from halfcheck._oracle.arrays import Mask, is_nan
from halfcheck._oracle.tally import MAX_STEPS
from halfcheck._rules import Rules

# A cause is named only if the code goes wrong as it says on this share of the cases it affects.
MIN_SHARE = 0.95
# These may explain no wrong result, and only keep a faulty rounding from predicting one.
_REFINEMENTS = ("double-rounding", "does-not-saturate", "early-overflow")
_WORKING_SET = 1024
_ROUNDS = 5

Results = NDArray[Any]
Steps = tuple[Step, ...]
Evaluate = Callable[[Cases], tuple[Cases, Results]]


@dataclass(frozen=True)
class Model:
    job: Job
    steps: Steps = ()

    def holds(self, index: int, tally: Tally) -> bool:
        hits, misses = tally.count(Slot.STEP + index), tally.count(Slot.MISSED + index)
        return hits >= MIN_SHARE * (hits + misses)

    def is_supported(self, index: int, tally: Tally) -> bool:
        """A step that is blamed for nothing is kept, as another step needs it."""
        hits = tally.count(Slot.STEP + index)
        return self.holds(index, tally) and not 0 < hits < self.steps[index].support

    def evident_steps(self, tally: Tally) -> list[Step]:
        """The steps that describe the code."""
        return [
            step
            for i, step in enumerate(self.steps)
            if self.holds(i, tally) and (tally.count(Slot.STEP + i) or step.cause in _REFINEMENTS)
        ]


def fit(
    job: Job,
    behaviours: Sequence[Rules],
    cases: Cases,
    got: Results,
    evaluate: Evaluate | None = None,
) -> tuple[Model, Tally]:
    """The model, and the tally of these cases under it.

    `evaluate` runs the code on more cases, to find exactly where a threshold lies.
    """
    op, wide = job.op, got.astype(np.uint64)
    claim = behaviours[0]
    if len(behaviours) > 1:
        claim = max(behaviours, key=lambda rules: _agreement(job, rules, cases, wide))
    job = replace(job, chain=(claim,), canonical_nan=_canonical_nan(op, claim, cases, wide))
    tally = Judge(job).cases(cases, wide).tally()
    if not tally.count(Slot.UNEXPLAINED):
        return Model(job), tally

    steps = _search(op, claim, cases, wide)
    if evaluate and op.kind == "convert" and op.source.bits > 16:
        steps = tuple(_sharpen(op, claim, step, cases, evaluate) for step in steps)
    while True:
        model = Model(replace(job, chain=_chain(claim, steps)), steps)
        tally = Judge(model.job).cases(cases, wide).tally()
        failed = [i for i in range(len(steps)) if not model.is_supported(i, tally)]
        if not failed:
            return model, tally
        weakest = min(failed, key=lambda i: tally.count(Slot.STEP + i))
        steps = steps[:weakest] + steps[weakest + 1 :]


def _agreement(job: Job, rules: Rules, cases: Cases, got: Results) -> tuple[int, int]:
    """How many results the rules give; then, where the claim names NaNs, how many to the bit."""
    exactly = job.allowed_nan == "exact" and np.count_nonzero(
        (compute(job.op, rules, cases)[0] == got) & is_nan(job.op.result, got)
    )
    return int(np.count_nonzero(matches(job.op, rules, cases, got))), int(exactly)


def _chain(claim: Rules, steps: Steps) -> tuple[Rules, ...]:
    return tuple(accumulate(steps, lambda rules, step: step.apply(rules), initial=claim))


def _with(steps: Steps, suspect: Suspect) -> Steps:
    """The steps in order, without those that the new ones wholly replace."""
    fields = {name for step in suspect for name, _ in step.changes}
    kept = [step for step in steps if not fields.issuperset(dict(step.changes))]
    return tuple(sorted([*kept, *suspect], key=lambda step: step.stage))


def _some(mask: Mask, limit: int) -> NDArray[np.intp]:
    chosen = np.flatnonzero(mask)
    return chosen[np.linspace(0, len(chosen) - 1, min(limit, len(chosen))).astype(np.intp)]


def _search(op: Op, claim: Rules, cases: Cases, got: Results) -> Steps:
    right = matches(op, claim, cases, got)
    working = np.zeros_like(right)
    working[_some(right, _WORKING_SET)] = True
    best: Steps = ()
    steps, best_score = best, np.count_nonzero(right)
    for _ in range(_ROUNDS):
        fresh = _some(~right & ~working, _WORKING_SET)
        if not len(fresh):
            break
        working[fresh] = True
        thresholds = list(_thresholds(op, _chain(claim, steps)[-1], cases, got, right))
        candidates = suspects(op, claim) + thresholds
        steps = _climb(op, claim, steps, candidates, cases[:, working].copy(), got[working])
        right = matches(op, _chain(claim, steps)[-1], cases, got)
        if np.count_nonzero(right) > best_score:
            best, best_score = steps, np.count_nonzero(right)
    return best


def _climb(
    op: Op, claim: Rules, steps: Steps, candidates: list[Suspect], cases: Cases, got: Results
) -> Steps:
    """Add or drop one suspect at a time, while that explains more cases or as many with less."""

    def score(trial: Steps) -> tuple[int, int]:
        return int(np.count_nonzero(matches(op, _chain(claim, trial)[-1], cases, got))), -len(trial)

    while True:
        missed = _some(~matches(op, _chain(claim, steps)[-1], cases, got), 48)
        few = cases[:, missed].copy(), got[missed]
        trials = [steps, *(steps[:i] + steps[i + 1 :] for i in range(len(steps)))]
        for trial in (_with(steps, suspect) for suspect in candidates if len(missed)):
            if len(trial) <= MAX_STEPS and matches(op, _chain(claim, trial)[-1], *few).any():
                trials.append(trial)
        best = max(trials, key=score)
        if best is steps:
            return steps
        steps = best


def _thresholds(op: Op, rules: Rules, cases: Cases, got: Results, right: Mask) -> Iterator[Suspect]:
    """Suspects whose threshold is read off the results: where zero ends, and overflow begins."""
    fmt = op.result
    if not is_narrow(fmt) or (op.kind != "convert" and op.kind not in ARITHMETIC):
        return
    assert isinstance(fmt, FloatFormat)
    wrong = ~right
    keys, results = magnitudes(op, rules, cases[:, wrong]), got[wrong]
    large = keys >= magnitude_key(fmt, fmt.max_finite - min(2 * fmt.min_normal, fmt.one))
    small = (keys > 0) & (keys < magnitude_key(fmt, 2 * fmt.min_normal))
    zero = small & (results % fmt.sign_bit == 0)
    if zero.any():
        yield (threshold_step("zero_below", int(keys[zero].max()) + 1),)
    for field, beyond in (
        ("infinite_from", large & (results % fmt.sign_bit == fmt.max_finite + 1)),
        ("nan_from", large & is_nan(fmt, results) & (fmt.specials == "ieee")),
    ):
        if beyond.any():
            yield (threshold_step(field, int(keys[beyond].min())),)


def _sharpen(op: Op, claim: Rules, step: Step, probe: Cases, evaluate: Evaluate) -> Step:
    """Move a threshold from between two probes to the very input at which the code changes."""
    field, key = step.changes[0]
    if field not in ("zero_below", "infinite_from", "nan_from"):
        return step
    keys = magnitudes(op, claim, probe)
    positive = (keys > 0) & (probe[0] < op.source.sign_bit)
    below, above = probe[0, positive & (keys < int(key))], probe[0, positive & (keys >= int(key))]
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


def _canonical_nan(op: Op, claim: Rules, cases: Cases, got: Results) -> tuple[int, int]:
    """The one NaN, perhaps in both signs, that the code gives where the claim has many."""
    nans = np.flatnonzero(is_nan(op.result, got))
    seen = np.unique(got[nans]).tolist()
    if not seen or len({code % op.result.sign_bit for code in seen}) > 1:
        return 0, 0
    expected = compute(op, claim._replace(nan="x86"), cases[:, nans])[0]
    if len(np.unique(expected % op.result.sign_bit)) == 1:
        return 0, 0
    return seen[0], seen[-1]
