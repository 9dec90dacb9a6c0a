"""Every shortcut of the sweeps must give the very tally that judging case by case gives."""

import numpy as np
import pytest

from halfcheck._cases.parts import Block
from halfcheck._cases.plan import first_job
from halfcheck._cases.random import Strata, random_words
from halfcheck._claims import Claim
from halfcheck._diagnosis.suspects import suspects
from halfcheck._ops import find
from halfcheck._oracle import Job, Judge, compute
from halfcheck._oracle.arrays import bits_type

CLAIMS = [
    Claim(),
    Claim(rounding="toward-zero"),
    Claim(rounding="up", nan="cuda"),
    Claim(rounding="odd", overflow="saturate"),
    Claim(rounding="nearest-away", subnormals="flush"),
]


def jobs(op, count):
    """Each claim alone, then seeded pairings of a claim with one or two faults."""
    yield from (first_job(op, claim, 0) for claim in CLAIMS)
    for draw in random_words(1, 0, count).tolist():
        base = first_job(op, CLAIMS[draw % 8 % len(CLAIMS)], 0)
        known = [
            s
            for s in suspects(op, base.chain[0])
            if s[0].cause != "sticky-bits-lost" or draw % 9 == 0
        ]
        steps = known[(draw >> 8) % len(known)] + known[(draw >> 24) % len(known)][: draw >> 63]
        chain = list(base.chain)
        for step in sorted(steps, key=lambda step: step.stage):
            chain.append(step.apply(chain[-1]))
        yield Job(op, tuple(chain), base.allowed_nan, numerators=base.numerators)


def results(job, cases):
    """The model's results, with stretches of the claim's and of noise, and a few stray ones."""
    got = compute(job.op, job.chain[-1], cases)[0]
    got[1000:9000] = compute(job.op, job.chain[0], cases[:, 1000:9000])[0]
    got[7::4099] ^= np.uint64(1)
    got[20000:20500] ^= random_words(3, 0, 500) % 3
    return got.astype(bits_type(job.op.result))


@pytest.mark.parametrize(
    "name",
    [
        "f16_add",
        "f16_sub",
        "f16_mul",
        "f16_div",
        "bf16_add",
        "bf16_mul",
        "bf16_div",
        "f16_lt",
        "f16_ne",
        "f16_min",
    ],
)
def test_rows_of_pairs(name):
    op = find(name)
    fmt = op.source
    rows = [1, fmt.min_normal + 5, fmt.one + 3, fmt.max_finite, fmt.sign_bit, fmt.mask - 1]
    for i, job in enumerate(jobs(op, 12)):
        for a in (rows[i % len(rows)], int(random_words(2, i, 1)[0]) & fmt.mask):
            cases = Block(Strata(a, 1), ((0, 65536),)).cases(job)
            got, judge = results(job, cases), Judge(job)
            judge.row(a, 0, got)
            assert judge.tally() == Judge(job).cases(cases, got).tally(), (job.chain, a)


def test_rows_with_a_canonical_nan():
    job = Job(find("f16_mul"), canonical_nan=(0x7FFF, 0x7FFF))
    for a in (0x3C00, 0xFD00):
        cases = Block(Strata(a, 1), ((0, 65536),)).cases(job)
        got, judge = compute(job.op, job.chain[0]._replace(nan="cuda"), cases)[0], Judge(job)
        judge.row(a, 0, got.astype("u2"))
        assert judge.tally().cells
        assert judge.tally() == Judge(job).cases(cases, got).tally()


@pytest.mark.parametrize(
    "name", ["f32_to_f16", "f32_to_bf16", "f32_to_e4m3fn", "f32_to_e2m1", "i32_to_f16"]
)
def test_runs_of_a_conversion(name):
    op = find(name)
    starts = [0, 0x32FF8001, 0xB87F8000, 0x477F8000, 0x43E78000, 0x7F7F8003, 0x7FBF8000, 0xFFFF0000]
    for i, job in enumerate(jobs(op, 24)):
        for first in (starts[i % len(starts)], starts[i // 3 % len(starts)]):
            cases = Block(None, ((first, 65536),)).cases(job)
            got, judge = results(job, cases), Judge(job)
            judge.inputs(first, got)
            assert judge.tally() == Judge(job).cases(cases, got).tally(), (job.chain, first)


@pytest.mark.parametrize("name", ["u32_div", "u32_rem", "i32_div", "u16_div", "i16_rem"])
def test_rows_of_numerators(name):
    op = find(name)
    first = op.source.mask - 29999
    for i, job in enumerate(jobs(op, 20)):
        d = [1, 7, 19, op.source.sign_bit + 1, op.source.mask - 1][i % 5]
        cases = Block(Strata(d, 1), ((first, 30000),)).cases(job)
        got, judge = results(job, cases), Judge(job)
        assert judge.row(d, first, got)
        # Judging against the claim's own results takes no shortcut.
        slow = Judge(job).against(cases, got, compute(op, job.chain[0], cases)[0]).tally()
        wrong = {
            index: cell
            for index, cell in judge.tally().cells.items()
            if not 7 <= index // 1024 < 14
        }
        assert wrong == {i: cell for i, cell in slow.cells.items() if not 7 <= i // 1024 < 14}
