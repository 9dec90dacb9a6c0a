"""What a conversion's results show of its NaNs, and around its first error."""

from typing import Any

import numpy as np

from halfcheck._core.arrays import Cases, Results, is_nan
from halfcheck._core.formats import FloatFormat
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.model import Model

_NEARBY = 60


def conversion_fields(model: Model, cases: Cases, got: Results) -> dict[str, Any]:
    """Return the fields that a conversion adds to its result."""
    op = model.job.op
    fields: dict[str, Any] = {"nan_samples": []}
    fields["nearby"] = [
        (op.source.hex(x), op.result.hex(came), op.result.hex(expected))
        for x, came, expected in _around_first_error(model, cases, got)
    ]
    if not isinstance(op.source, FloatFormat):
        return fields
    for kind, code in nan_inputs(op.source).items():
        index = np.searchsorted(cases[0], np.uint64(code))
        if index < len(got) and cases[0, index] == code:
            came = op.result.hex(int(got[index]))
            fields["nan_samples"].append({"kind": kind, "input": op.source.hex(code), "got": came})
    if op.source == op.result and len(got) == 1 << op.source.bits:
        changed = is_nan(op.source, cases[0]) & (got != cases[0])
        fields["nan_patterns_changed"] = int(np.count_nonzero(changed))
    return fields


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
    negative = {"negative quiet": fmt.sign_bit | top} if fmt.specials == "fn" and fmt.signed else {}
    return {} if fmt.specials == "none" else {"quiet": top, **negative}


def _around_first_error(model: Model, cases: Cases, got: Results) -> list[tuple[int, int, int]]:
    if not model.steps:
        return []
    op, claim = model.job.op, model.job.chain[0]
    first = int(np.argmin(matches(op, claim, cases, got)))
    window = slice(max(first - 12, 0), first + 8192)
    inputs, got = cases[0, window], got[window]
    expected = compute(op, claim, cases[:, window])[0]
    step = (got[1:] != got[:-1]) | (expected[1:] != expected[:-1])
    ends = np.flatnonzero(np.r_[True, step] | np.r_[step, True])[:_NEARBY]
    return list(zip(*(row[ends].tolist() for row in (inputs, got, expected)), strict=True))
