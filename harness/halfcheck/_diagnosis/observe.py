"""What is read straight off the probe's results: NaN samples, and a claim that would pass."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from halfcheck._claims import Claim, Rounding
from halfcheck._diagnosis.evidence import Evidence, Sample
from halfcheck._formats import FloatFormat
from halfcheck._oracle import Cases, compute, matches
from halfcheck._oracle.arrays import is_nan

_NEARBY = 60


def describe(evidence: Evidence, cases: Cases, got: NDArray[Any]) -> None:
    """The cases are ascending."""
    op = evidence.op
    evidence.passes_with = _passing_claim(evidence, cases, got)
    if op.kind != "convert" or not isinstance(op.result, FloatFormat):
        return
    evidence.nearby = _around_first_error(evidence, cases, got)
    if not isinstance(op.source, FloatFormat):
        return
    for label, code in nan_inputs(op.source).items():
        index = np.searchsorted(cases[0], np.uint64(code))
        if index < len(got) and cases[0, index] == code:
            evidence.nan_samples.append(Sample(label, code, int(got[index])))
    if op.source == op.result and len(got) == 1 << op.source.bits:
        changed = is_nan(op.source, cases[0]) & (got != cases[0])
        evidence.nan_patterns_changed = int(np.count_nonzero(changed))


def nan_inputs(fmt: FloatFormat) -> dict[str, int]:
    top = fmt.max_finite + 1
    if fmt.specials == "ieee":
        quiet = top | fmt.quiet_bit
        return {
            "quiet": quiet,
            "quiet, full payload": fmt.sign_bit - 1,
            "signalling": top | fmt.quiet_bit >> 1,
            "signalling, low bit": top | 1,
            "negative quiet": fmt.sign_bit | quiet,
        }
    negative = {"negative quiet": fmt.sign_bit | top} if fmt.specials == "fn" else {}
    return {} if fmt.specials == "none" else {"quiet": top, **negative}


def _passing_claim(evidence: Evidence, cases: Cases, got: NDArray[Any]) -> Claim | None:
    """The claim nearest to the model, if the results keep it."""
    assert evidence.model
    op, (claimed, *_), model = evidence.op, evidence.model.job.chain, evidence.model.job.chain[-1]
    if op.is_division or model.rounding not in get_args(Rounding):
        return None
    claim = evidence.claim
    if not evidence.model.steps:
        return replace(claim, nan=None)
    changes: dict[str, Any] = {"nan": None, "infinity": None, "minmax": None}
    changes["rounding"] = model.rounding if model.rounding != claimed.rounding else claim.rounding
    changes["overflow"] = "saturate" if model.overflow == "saturate" else None
    flushes = model.flush_inputs or model.flush_results != "never"
    changes["subnormals"] = "flush" if flushes else None
    claim = replace(claim, **changes)
    passes = any(matches(op, rules, cases, got).all() for rules in claim.behaviours(op))
    return claim if passes else None


def _around_first_error(
    evidence: Evidence, cases: Cases, got: NDArray[Any]
) -> list[tuple[int, int, int]]:
    assert evidence.model
    if not evidence.model.steps:
        return []
    op, claim = evidence.op, evidence.model.job.chain[0]
    first = int(np.argmin(matches(op, claim, cases, got)))
    window = slice(max(first - 12, 0), first + 8192)
    inputs, got = cases[0, window], got[window]
    expected = compute(op, claim, cases[:, window])[0]
    step = (got[1:] != got[:-1]) | (expected[1:] != expected[:-1])
    ends = np.flatnonzero(np.r_[True, step] | np.r_[step, True])[:_NEARBY]
    return list(zip(*(row[ends].tolist() for row in (inputs, got, expected)), strict=True))
