"""What each depth means for an operation."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases import divisors, editions, floats
from halfcheck._cases.parts import Block, Part, Scatter, spans_without
from halfcheck._cases.random import Strata, ascending, distinct, spread, spread_between
from halfcheck._claims import Claim, Ranges, pattern_ranges
from halfcheck._errors import HalfcheckError
from halfcheck._formats import F32, IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Job, Words
from halfcheck._oracle.arrays import Mask

Depth = Literal["quick", "standard", "full"]
EVERY_INPUT = "every input"
_ROW = 1 << 16


@dataclass(frozen=True)
class Probe:
    """The cases of `--depth quick`, ascending. Every diagnosis is inferred from these."""

    cases: Cases
    editions: NDArray[np.uint8]
    swept: Mask  # whether a sweep that takes in its first operand repeats the case


@dataclass(frozen=True)
class Plan:
    """The cases to check beyond the probe."""

    parts: tuple[Part, ...]
    description: str
    exhaustive: bool = False

    def cases_id(self, probe: Probe, claim: Claim, seed: int) -> str:
        """Equal for equal cases of the first edition. Baselines hold it, so it never changes."""
        if self.exhaustive:
            ranges = tuple(r[0] if r and not r[1:] else r for r in (claim.n_range, claim.d_range))
            return EVERY_INPUT + f" of {ranges}" * any(ranges)
        parts = ", ".join(part.identity for part in self.parts) + "," * (len(self.parts) == 1)
        plan = f"Plan(parts=({parts}), description={self.description!r}, exhaustive=False)"
        some = probe.cases[:, np.flatnonzero(probe.editions == editions.FIRST)[::97]].tobytes()
        return sha256(f"({plan}, {seed}, None, {some!r})".encode()).hexdigest()[:16]

    def covers(self, job: Job, probe: Probe) -> Mask:
        """Which cases of the probe the parts will check again, and so must not be counted twice."""
        cases = probe.cases
        covered = np.full(cases.shape[1], self.exhaustive and bool(self.parts))
        for part in () if self.exhaustive else self.parts:
            if isinstance(part, Block):
                assert part.rows
                covered |= part.rows.holds(cases[0], job.seed)
            else:
                keys = cases[0] if part.of_divisors else floats.pack(job.op, cases)
                covered |= part.strata.holds(keys, job.seed) & probe.swept
        return covered


def first_job(op: Op, claim: Claim, seed: int) -> Job:
    """The job that generates cases, before anything is known of the code."""
    numerators: Ranges = ((0, 0),)
    if op.is_division:
        assert isinstance(op.source, IntFormat)
        numerators = claim.numerators(op.source)
    allowed = {None: "any", "any": "any", "quiet": "quiet"}.get(claim.nan, "exact")
    return Job(op, (claim.behaviours(op)[0],), allowed, seed=seed, numerators=numerators)


def probe_cases(op: Op, claim: Claim, seed: int) -> Cases:
    return probe(op, claim, seed).cases


def probe(op: Op, claim: Claim, seed: int) -> Probe:
    if op.is_division:
        return _division_probe(op, claim, seed)
    if op.input_bits <= 16:
        packed = Strata(0, 1 << op.input_bits).values(seed)
    else:
        random = [each.values(seed) for each in spread_between(floats.sampling_cuts(op), 1 << 16)]
        packed = distinct(floats.hard_cases(op, seed), *random)
    first = np.full(len(packed), editions.FIRST, np.uint8)
    return Probe(floats.unpack(op, packed), first, np.ones(len(packed), np.bool_))


def _division_probe(op: Op, claim: Claim, seed: int) -> Probe:
    fmt, job = op.source, first_job(op, claim, seed)
    assert isinstance(fmt, IntFormat)
    if not _all_divisions(fmt, claim):
        raise HalfcheckError("the claimed ranges hold no case that has a quotient")
    if op.input_bits <= 16:
        return _merged([(block.cases(job), 1, True) for block in _all_divisions(fmt, claim)])
    claimed = claim.divisors(fmt)
    random = [strata.values(seed) for strata in divisors.sample(fmt, claimed, 12, 1 << 12)]
    first = distinct(np.array(divisors.family_members(fmt, claimed), np.uint64), *random)
    factors = np.array(divisors.signed_factors(fmt, claimed), np.uint64)
    groups = [(job.critical_cases(first), 1, True), (job.critical_cases(factors), 2, True)]
    if fmt.bits == 64:
        near = divisors.around_32_bits(fmt, distinct(first, factors))
        groups.append((near[:, is_claimed_numerator(fmt, claim, near[1])], 2, False))
    return _merged(groups)


def _merged(groups: list[tuple[Cases, int, bool]]) -> Probe:
    """Each group has its edition and whether it is swept. A case stays in its first group."""
    cases = np.concatenate([group[0] for group in groups], axis=1)
    sizes, kept = [group[0].shape[1] for group in groups], ascending(cases)
    edition, swept = (np.repeat([group[i] for group in groups], sizes)[kept] for i in (1, 2))
    return Probe(np.ascontiguousarray(cases[:, kept]), edition.astype(np.uint8), swept)


def is_claimed_numerator(fmt: IntFormat, claim: Claim, numerators: Words) -> Mask:
    ranges = pattern_ranges(fmt, claim.numerators(fmt))
    return np.asarray(np.any([(numerators >= a) & (numerators <= b) for a, b in ranges], axis=0))


def cases_outside(op: Op, claim: Claim, seed: int) -> Cases:
    """Divisions that the claim leaves out and that are tried all the same, to be shown."""
    fmt = op.source
    assert isinstance(fmt, IntFormat)
    cases: Cases = np.empty((2, 0), np.uint64)
    if claim.numerators(fmt) != ((fmt.lowest, fmt.highest),):
        cases = _division_probe(op, Claim(d_range=claim.d_range), seed).cases
        cases = cases[:, ~is_claimed_numerator(fmt, claim, cases[1])]
    if claim.takes_zero_divisor:
        by_zero = first_job(op, claim, seed).critical_cases(np.zeros(1, np.uint64))
        cases = np.concatenate([np.sort(by_zero), cases], axis=1)
    if fmt.signed and any(last == fmt.mask for _, last in claim.divisors(fmt)):
        cases = np.concatenate([cases, np.array([[fmt.mask], [fmt.sign_bit]], np.uint64)], axis=1)
    return cases


def plan(op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
    """Below `full`, a slow backend gets a sample in place of a long sweep."""
    if op.input_bits <= 16:
        return Plan((), EVERY_INPUT, exhaustive=True)
    hard = "divisor families" if op.is_division else "boundaries, special values"
    if depth == "quick":
        return Plan((), f"a sample: {hard} and random cases")
    slow = slow and depth == "standard"
    sample = f"a {'smaller sample for a slow backend' if slow else 'sample'}: {hard} and "
    if op.is_division:
        return _division_plan(op, claim, depth, slow, sample)
    if op.arity == 1 and op.input_bits == 32 and not slow and (op.source == F32 or depth == "full"):
        return Plan((Block(None, ((0, 1 << 32),)),), EVERY_INPUT, exhaustive=True)
    if op.arity == 2 and op.input_bits == 32:
        if depth == "full":
            return Plan((Block(Strata(0, _ROW), ((0, _ROW),)),), EVERY_INPUT, exhaustive=True)
        rows = spread(0, _ROW - 1, 32 if slow else 1024)
        return Plan((Block(rows, ((0, _ROW),)),), f"{sample}every b for {rows.count:,} values of a")
    if depth == "full" and op.input_bits <= 32:
        return Plan((Scatter(Strata(0, 1 << op.input_bits)),), EVERY_INPUT, exhaustive=True)
    count = 1 << (26 if depth == "full" else 19 if slow else 22)
    parts = tuple(map(Scatter, spread_between(floats.sampling_cuts(op), count)))
    return Plan(parts, f"{sample}random cases")


def _division_plan(op: Op, claim: Claim, depth: Depth, slow: bool, sample: str) -> Plan:
    fmt = op.source
    assert isinstance(fmt, IntFormat)
    if fmt.bits == 16 and not slow:
        return Plan(tuple(_all_divisions(fmt, claim)), EVERY_INPUT, exhaustive=True)
    dense, count = (16, 1 << 14) if slow else (20, 1 << (26 if depth == "full" else 22))
    words = f"{sample}random divisors, and every |d| up to 2^{dense}, at their critical numerators"
    if fmt.bits == 16 or (depth == "full" and fmt.bits == 32):
        dense, words = fmt.bits, "every divisor at its critical numerators, not every numerator"
    strata = divisors.sample(fmt, claim.divisors(fmt), dense, count)
    return Plan(tuple(Scatter(part, True, len(claim.numerators(fmt))) for part in strata), words)


def _all_divisions(fmt: IntFormat, claim: Claim) -> list[Block]:
    blocks = []
    for first, last in claim.divisors(fmt):
        if fmt.signed and last == fmt.mask:
            blocks.append(Block(Strata(last, 1), numerator_spans(fmt, claim, last, [])))
            last -= 1
        blocks.append(Block(Strata(first, last - first + 1), numerator_spans(fmt, claim, 1, [])))
    return [block for block in blocks if block.size]


def numerator_spans(
    fmt: IntFormat, claim: Claim, d: int, done: list[int]
) -> tuple[tuple[int, int], ...]:
    """Every claimed numerator that has a quotient by d, but for those already checked."""
    overflows = [fmt.sign_bit] if fmt.signed and d == fmt.mask else []
    return spans_without(pattern_ranges(fmt, claim.numerators(fmt)), done + overflows)
