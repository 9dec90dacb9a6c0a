"""How long a run will take, from short trials of its longest sweeps."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from halfcheck._core.function import CrashError
from halfcheck._core.inputs import scattered_pieces
from halfcheck._core.ops import Op
from halfcheck._core.spec import NotThereError, Pass
from halfcheck._errors import HalfcheckError
from halfcheck._runner import work
from halfcheck._runner.audit import Audit
from halfcheck._runner.context import Context
from halfcheck._runner.pool import HangError
from halfcheck._runner.subject import Callee
from halfcheck._runner.sweep import Sweep
from halfcheck._targets.backend import Backend

_LONG_SECONDS = 30.0  # by the rough measure of work.py
_TRIALS_SECONDS = 8.0
_ROUND_SECONDS = 0.25
_SPOTS = 24  # speed differs from place to place


class Planned(NamedTuple):
    work: int
    backend: Backend
    op: Op


def announce(context: Context, planned: Sequence[Planned], against: Backend | None) -> None:
    def rough(each: Planned) -> float:
        return each.work / 1e9 / (1 if each.backend.on_gpu else context.settings.jobs)

    if sum(map(rough, planned)) < _LONG_SECONDS:
        return
    deadline = time.monotonic() + _TRIALS_SECONDS
    seconds, slowdown = {}, 1.0
    for each in sorted(planned, key=rough, reverse=True):
        if time.monotonic() < deadline and rough(each) >= 1:
            # the check will tell
            with suppress(HalfcheckError, CrashError, HangError, NotThereError):
                seconds[each.backend.name, each.op.name] = _seconds(context, each, against)
                slowdown = seconds[each.backend.name, each.op.name] / rough(each) or slowdown
        guess = rough(each) * (slowdown if rough(each) >= 1 else 1)
        seconds.setdefault((each.backend.name, each.op.name), guess)
    longest = max(seconds, key=seconds.__getitem__)
    words = f"This will take about {duration(sum(seconds.values()))}"
    if context.cluster:
        words += " on the cluster as it is now"
    if len(seconds) > 1:
        words += f"; the longest part is {' '.join(longest)}, {duration(seconds[longest])}"
    advice = "" if context.journal.is_open else " With --out, it can be resumed if it is stopped."
    context.log(f"{words}.{advice}")


def _seconds(context: Context, planned: Planned, against: Backend | None) -> float:
    _, backend, op = planned
    spellings = list(backend.spellings.get(op.name) or [""])
    audit = Audit(Callee(context, backend, op, spellings[0], against), work.Meter(), spellings[0])
    audit.diagnose()
    sweep = audit.sweep_of(Pass(audit.plan.sets, audit.checker))
    if not sweep.size or audit.is_stopped:
        return 0
    seconds = sweep.size * (1 - context.journal.share_done(sweep)) * _seconds_per_case(sweep)
    seconds += sweep.size * audit.spec.further_nanoseconds() / 1e9
    at_once = 1 if sweep.on_device else context.settings.jobs
    if context.cluster:
        at_once = context.cluster.capacity(sweep.on_device)
    return seconds * len(spellings) / at_once


def _seconds_per_case(sweep: Sweep) -> float:
    """Pieces grow until a round of them is long enough to time."""
    sweep.prepare()
    size = sweep.sets[0].task_sizes(sweep.on_device)[0] >> (6 if sweep.on_device else 4)
    sweep.run(next(scattered_pieces(sweep.sets, 1, size)))  # the first call loads what it needs
    while True:
        pieces = scattered_pieces(sweep.sets, _SPOTS, size)
        start, cases = time.monotonic(), 0
        for piece in pieces:
            sweep.run(piece)
            cases += piece.size
            if (seconds := time.monotonic() - start) > _TRIALS_SECONDS:
                break
        if sweep.guard.stopped:
            return 0
        if seconds >= _ROUND_SECONDS * (4 if sweep.on_device else 1) or size * _SPOTS >= sweep.size:
            return seconds / cases
        size *= 8


def duration(seconds: float) -> str:
    units = ("years", 365.25 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60)
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{max(float(f'{seconds / size:.2g}'), 2):,.10g} {name}"
