"""Which divisions are tried: every one, or many divisors at their critical numerators."""

import numpy as np

from halfcheck._core.arrays import Cases, Mask, is_within
from halfcheck._core.claims import Claim, pattern_ranges
from halfcheck._core.formats import IntFormat
from halfcheck._core.inputs import EDGE_CASES, EVERY_INPUT, Depth
from halfcheck._core.ops import Op
from halfcheck._core.random import Strata, distinct
from halfcheck._errors import HalfcheckError
from halfcheck._operations.integer_division import divisors
from halfcheck._operations.integer_division.oracle import critical_cases, numerators_each
from halfcheck._operations.integer_division.rules import (
    claimed_divisors,
    claimed_numerators,
    takes_zero_divisor,
    word,
)
from halfcheck._oracle.cases.parts import Block, Scatter, spans_without
from halfcheck._oracle.cases.sweeps import Coverage, Listing, sample_of
from halfcheck._oracle.rulebook import rulebook

MORE_DIVISORS = "more divisors"  # This set tests signed schemes and 32-bit shortcuts.


def edge_cases(op: Op, claim: Claim, seed: int) -> Listing:
    fmt, job = word(op), rulebook(op, claim).first_job(seed)
    if not all_divisions(fmt, claim):
        raise HalfcheckError("the claimed ranges hold no case that has a quotient")
    if op.input_bits <= 16:
        return Listing.merged(
            [(block.cases(job), EDGE_CASES, True) for block in all_divisions(fmt, claim)]
        )
    claimed = claimed_divisors(fmt, claim)
    random = [strata.values(seed) for strata in divisors.sample(fmt, claimed, 12, 1 << 12)]
    first = distinct(np.array(divisors.family_members(fmt, claimed), np.uint64), *random)
    factors = np.array(divisors.signed_factors(fmt, claimed), np.uint64)
    groups = [
        (critical_cases(job, first), EDGE_CASES, True),
        (critical_cases(job, factors), MORE_DIVISORS, True),
    ]
    if fmt.bits == 64:
        near = divisors.around_32_bits(fmt, distinct(first, factors))
        groups.append((near[:, _has_claimed_numerator(fmt, claim, near)], MORE_DIVISORS, False))
    return Listing.merged(groups)


def _has_claimed_numerator(fmt: IntFormat, claim: Claim, cases: Cases) -> Mask:
    return is_within(cases[1], pattern_ranges(fmt, claimed_numerators(fmt, claim)))


def is_claimed(op: Op, claim: Claim, cases: Cases) -> Mask:
    fmt = word(op)
    overflows = (cases[0] == fmt.mask) & (cases[1] == fmt.sign_bit) & fmt.signed
    inside = is_within(cases[0], claimed_divisors(fmt, claim)) & _has_claimed_numerator(
        fmt, claim, cases
    )
    return np.asarray(inside & ~overflows)


def claimed_count(op: Op, claim: Claim) -> int:
    return sum(block.size for block in all_divisions(word(op), claim))


def cases_outside(op: Op, claim: Claim, seed: int) -> Cases:
    fmt = word(op)
    cases: Cases = np.empty((2, 0), np.uint64)
    if claimed_numerators(fmt, claim) != ((fmt.lowest, fmt.highest),):
        cases = edge_cases(op, Claim(d_range=claim.d_range), seed).cases
        cases = cases[:, ~_has_claimed_numerator(fmt, claim, cases)]
    if takes_zero_divisor(claim):
        by_zero = critical_cases(rulebook(op, claim).first_job(seed), np.zeros(1, np.uint64))
        cases = np.concatenate([np.sort(by_zero), cases], axis=1)
    if fmt.signed and any(last == fmt.mask for _, last in claimed_divisors(fmt, claim)):
        cases = np.concatenate([cases, np.array([[fmt.mask], [fmt.sign_bit]], np.uint64)], axis=1)
    return cases


def coverage(op: Op, claim: Claim, depth: Depth, slow: bool) -> Coverage:
    if depth == "quick":
        return Coverage((), "a sample: divisor families and random cases")
    fmt, sample = word(op), sample_of("divisor families", slow)
    if fmt.bits == 16 and not slow:
        return Coverage(tuple(all_divisions(fmt, claim)), EVERY_INPUT, exhaustive=True)
    dense, count = (16, 1 << 14) if slow else (20, 1 << (26 if depth == "full" else 22))
    words = f"{sample}random divisors, and every |d| up to 2^{dense}, at their critical numerators"
    if fmt.bits == 16 or (depth == "full" and fmt.bits == 32):
        dense, words = fmt.bits, "every divisor at its critical numerators, not every numerator"
    strata = divisors.sample(fmt, claimed_divisors(fmt, claim), dense, count)
    each = numerators_each(op) * len(claimed_numerators(fmt, claim))
    return Coverage(tuple(Scatter(part, each) for part in strata), words)


def more_cases(op: Op, claim: Claim, seed: int, count: int) -> Cases:
    fmt, wanted = word(op), count // numerators_each(op) // 2
    dense = min(wanted.bit_length() - 1 - fmt.signed, fmt.bits)
    strata = divisors.sample(fmt, claimed_divisors(fmt, claim), dense, wanted)
    chosen = distinct(*(each.values(seed) for each in strata))
    return critical_cases(rulebook(op, claim).first_job(seed), chosen)


def all_divisions(fmt: IntFormat, claim: Claim) -> list[Block]:
    blocks = []
    for first, last in claimed_divisors(fmt, claim):
        if fmt.signed and last == fmt.mask:
            blocks.append(Block(Strata(last, 1), numerator_spans(fmt, claim, last, [])))
            last -= 1
        blocks.append(Block(Strata(first, last - first + 1), numerator_spans(fmt, claim, 1, [])))
    return [block for block in blocks if block.size]


def numerator_spans(
    fmt: IntFormat, claim: Claim, d: int, done: list[int]
) -> tuple[tuple[int, int], ...]:
    """Return every claimed numerator that has a quotient by d, except those in `done`."""
    overflows = [fmt.sign_bit] if fmt.signed and d == fmt.mask else []
    return spans_without(pattern_ranges(fmt, claimed_numerators(fmt, claim)), done + overflows)
