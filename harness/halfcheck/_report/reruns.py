"""Checking failing operations again, on the cases that a baseline pins."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from halfcheck._core.inputs import Depth
from halfcheck._report import baseline as baselines
from halfcheck._report.assemble import Run
from halfcheck._report.results import result_of
from halfcheck._runner.context import Context
from halfcheck._runner.evidence import Evidence
from halfcheck._runner.session import judge
from halfcheck._runner.settings import Settings
from halfcheck._targets.backend import Backend


def add(
    run: Run,
    backends: Sequence[Backend],
    against: Backend | None,
    settings: Settings,
    path: Path | None,
    is_update: bool,
) -> None:
    """Fill in `run.reruns`. A shard always does, since only `merge` may get the baseline."""
    is_shard = settings.shard != (1, 1)
    if run.uses_bundled_baseline:
        path = baselines.BUNDLED
    if not (path or is_shard):
        return
    baseline = baselines.read(path) if path and path.exists() else baselines.Baseline()

    def rerun(evidence: list[Evidence], depth: Depth) -> None:
        is_repeat = (settings.depth, settings.seed) == (depth, 0) and not is_shard
        if run.seen.interrupted or is_repeat or not evidence:
            return
        chosen = {(each.backend, each.op) for each in evidence}
        context = Context(Settings(depth, jobs=settings.jobs, timeout=settings.timeout))
        seen = judge(
            context,
            [replace(b, ops=[op for op in b.ops if (b.name, op) in chosen]) for b in backends],
            list(dict.fromkeys(each.op for each in evidence)),
            against,
        )
        run.reruns += seen.evidence
        run.seen.interrupted = seen.interrupted

    judged = [each for each in run.seen.evidence if each.backend not in run.only_shown]
    results = [(each, result_of(each)) for each in judged if is_update or each.has_findings]
    results = [(each, result) for each, result in results if result.complete]
    failing = [each for each, result in results if result.wrong]
    if is_update:
        fixed = [e for e, r in results if r.status == "pass" and baseline.about(r)]
        rerun([*failing, *fixed], "quick")
    elif is_shard:
        rerun(failing, "quick")
    else:
        # A baseline of version 0.2.0 may pin only the cases of the default depth.
        for depth in ("quick", "standard"):
            rerun([e for e in failing if baselines.lacks_counts(baseline, e, run.reruns)], depth)
