"""The one pass over a file: check that it is whole, store it, and note what it covers."""

from dataclasses import dataclass

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import F32
from halfcheck._core.inputs import Effort
from halfcheck._core.random import keys_of
from halfcheck._core.spec import Spec
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.header import has_ranges
from halfcheck._vectors.judging.nans import check_nans
from halfcheck._vectors.judging.outside import UnclaimedCases
from halfcheck._vectors.judging.sample import EdgeResults, RandomSample
from halfcheck._vectors.judging.spool import Spool
from halfcheck._vectors.reading.batches import Reading, Records


@dataclass
class Intake:
    # It is None if a case holds rows, since those are too large to find.
    edge_cases: EdgeResults | None
    sample: RandomSample
    outside: UnclaimedCases
    digest: int = 0  # This digests the inputs, whatever their order.


def points(reading: Reading, batch: Records) -> tuple[Cases, Words]:
    """Return the cases and their results. A range gives both ends, where thresholds lie."""
    if reading.ranges:
        return batch.cases.reshape(1, -1), np.tile(batch.got, 2)
    return batch.cases, batch.got


def take_in(reading: Reading, spec: Spec, seed: int, spool: Spool, flags: bool) -> Intake:
    op, claim = spec.op, spec.claim
    if reading.ranges and not has_ranges(op):
        raise HalfcheckError(f"{reading.name}: only conversions from f32 have range files")
    if reading.ranges and claim.x_range:
        raise HalfcheckError(
            f"{reading.name}: a range file holds every input, so it takes no --x-range"
        )
    edge_cases = (
        None if op.takes_rows else EdgeResults(spec.edge_cases(Effort(seed=seed)).inputs.words)
    )
    intake = Intake(edge_cases, RandomSample(op), UnclaimedCases(spec))
    stated = reading.header.count if reading.header else None
    count = line = next_start = 0
    for batch in (batch for batch in reading.batches if len(batch.lines)):
        if stated is not None and count + len(batch.lines) > stated:
            place = reading.place(int(batch.lines[stated - count]))
            raise HalfcheckError(f"{place}: more cases than the header's count of {stated:,}")
        count, line = count + len(batch.lines), int(batch.lines[-1])
        check_nans(reading, claim, batch, flags)
        if not reading.ranges:
            batch = intake.outside.keep_claimed(batch, reading.place)
        if not len(batch.lines):
            continue
        cases, got = points(reading, batch)
        keys = keys_of(cases)
        if edge_cases and reading.ranges:
            next_start = _check_ranges(reading, batch, next_start)
            edge_cases.add_ranges(batch.cases[0], batch.cases[1], batch.got)
        elif edge_cases:
            edge_cases.add(got, keys)
        intake.sample.add(cases, got, keys)
        intake.digest = (intake.digest + int(keys.sum())) % 2**64
        spool.add(batch)

    if not count:
        raise HalfcheckError(f"{reading.name}: it holds no case")
    short = ""
    if stated is not None and count < stated:
        short = f"it has {plural(count, 'case')}, and its header says {stated:,}"
    elif reading.ranges and next_start <= F32.mask:
        short = f"the ranges end at {next_start - 1:08x}, not at {F32.mask:08x}"
    if short:
        raise HalfcheckError(f"{reading.place(line)}: the file is cut short: {short}")
    return intake


def _check_ranges(reading: Reading, batch: Records, next_start: int) -> int:
    """Check that the ranges ascend without gaps, and return where the next must start."""
    firsts, lasts = batch.cases
    expected = np.append(np.uint64(next_start), lasts[:-1] + 1)
    for i in np.flatnonzero((firsts != expected) | (lasts < firsts))[:1]:
        problem = f"starts at {firsts[i]:08x}, not at {expected[i]:08x}: ranges ascend, with no gap"
        problem = "ends before it starts" if lasts[i] < firsts[i] else problem
        raise HalfcheckError(f"{reading.place(int(batch.lines[i]))}: this range {problem}")
    return int(lasts[-1]) + 1
