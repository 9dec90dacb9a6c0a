"""Every shortcut of the sweeps must give the very counts that judging case by case gives."""

from dataclasses import replace
from itertools import accumulate, cycle, product

import numpy as np
import pytest
from internals import edge_cases, rules_of
from triples import edge_pairs, on_a_tie

from halfcheck._core.arrays import bits_type, unpack_leading
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.causes import Stage
from halfcheck._core.claims import Claim
from halfcheck._core.formats import F64, IntFormat
from halfcheck._core.inputs import Effort
from halfcheck._core.random import random_words
from halfcheck._core.spec import spec_of
from halfcheck._operations.arithmetic.causes.laws import CONSTANT_RESULT
from halfcheck._operations.catalog import find
from halfcheck._operations.floats.patch import END_KEY, Law, law
from halfcheck._operations.floats.patches.zones import zone_starts
from halfcheck._operations.integer_division import patches as division_patches
from halfcheck._operations.integer_division import rules as division
from halfcheck._operations.quantize.groups.results import Groups
from halfcheck._operations.quantize.groups.rounding import Model as GroupModel
from halfcheck._operations.quantize.groups.rounding import gives
from halfcheck._operations.quantize.groups.scale_rules import ScaleRule
from halfcheck._operations.quantize.groups.screen import screen
from halfcheck._oracle.arrays import compute
from halfcheck._oracle.fit import _with
from halfcheck._oracle.job import Job, oracle_of
from halfcheck._oracle.judge import Judge
from halfcheck._oracle.rulebook import rulebook

pytestmark = pytest.mark.long

CLAIMS = [
    Claim(),
    Claim(rounding="toward-zero"),
    Claim(rounding="up", nan="cuda"),
    Claim(rounding="odd", overflow="saturate"),
    Claim(rounding="nearest-away", subnormals="flush"),
]


def with_faults(job, steps):
    steps = sorted(steps, key=lambda step: step.stage)
    chain = accumulate(steps, lambda rules, step: step.apply(rules), initial=job.chain[0])
    return replace(job, chain=tuple(chain))


def jobs(op, every=1):
    """Each claim alone; each hypothesis alone; then seeded mixes of a claim and two of them."""
    plain = [rulebook(op, claim).first_job() for claim in CLAIMS]
    yield from plain
    yield from (
        with_faults(plain[0], each) for each in rulebook(op).hypotheses(plain[0].chain[0])[::every]
    )
    for draw in random_words(1, 0, 12).tolist():
        job = plain[draw % len(plain)]
        known = [
            s for s in rulebook(op).hypotheses(job.chain[0]) if s[0].cause != "sticky-bits-lost"
        ]
        first, second = (known[(draw >> shift) % len(known)] for shift in (8, 24))
        yield with_faults(job, _with(first, second))
    yield from (with_faults(plain[0], [step]) for step in patch_steps(op)[::every])


def patch_steps(op):
    """Each law, everywhere and in a region that cuts through the rows that are tried."""
    if isinstance(op.result, IntFormat) and op.arity == 2 and op.result.bits > 1:
        places = cycle(product(division_patches._divisors(op), division.Numerators))
        patches = [division.Patch(kind, *next(places)) for kind in division_patches._LAWS]
        everywhere = {"divisors": division.Divisors.ALL, "numerators": division.Numerators.ALL}
        patches += [patch._replace(**everywhere) for patch in patches]
        return [division_patches.step(op, patch) for patch in patches]
    expected = np.array([op.result.mask >> 2], np.uint64)
    laws = {patch.law: patch for patch in rulebook(op).laws(expected, expected ^ np.uint64(1))}
    patches = [*laws.values(), law(Law.CONSTANT, 0)]
    middle = {
        "low": zone_starts(op)[2] - (1 << 52) + (1 << 36),
        "high": F64.one + (1 << 52) - 2**38,
    }
    patches += [p._replace(**middle, signs=1 + i % 3) for i, p in enumerate(patches)]
    patches += [patches[0]._replace(low=END_KEY - 2**51 + 2**35)]
    return [CONSTANT_RESULT.step("", Stage.PATCH, patches=(patch,)) for patch in patches]


def results(job, cases):
    """The model's results, with stretches of the claim's and of noise, and a few stray ones."""
    got, tenth = compute(job.op, job.chain[-1], cases)[0], cases.shape[1] // 10
    # Where a model's fault is missed, a shortcut that has forgotten that fault sees nothing.
    right = np.arange(len(got)) // 300 % 5 == 1
    got[right] = compute(job.op, job.chain[0], cases[:, right])[0]
    got[7::1031] ^= np.uint64(1)
    got[3 * tenth : 3 * tenth + 200] ^= random_words(3, 0, 200) % 3
    return got.astype(bits_type(job.op.result))


def leading(op, major, last):
    return [] if major is None else unpack_leading(op, np.full_like(last, major))


def assert_same_counts(job, rows):
    """Each row is the other operand, if there is one, and the first and the count of the last."""
    fast, slow = Judge.of(job), Judge(job)
    for major, first, count in rows:
        last = np.arange(first, first + count, dtype=np.uint64)
        got = results(job, np.stack([*leading(job.op, major, last), last]))
        assert fast.row(major, first, got) == slow.row(major, first, got)
    assert (counts := fast.counts()) == slow.counts(), (job.chain, rows)
    assert counts.cells


@pytest.mark.parametrize(
    ("name", "every"),
    [
        *((name, 1) for name in ("f16_add", "f16_mul", "bf16_div", "f16_lt", "f16_ne", "f16_min")),
        *((name, 19) for name in ("f16_sub", "f16_div", "bf16_add", "bf16_mul")),
    ],
)
@pytest.mark.long
def test_rows_of_pairs(name, every):
    op = find(name)
    fmt = op.source
    edges = [1, fmt.min_normal + 5, fmt.max_finite, fmt.sign_bit, fmt.mask - 1]
    for i, (job, edge) in enumerate(zip(jobs(op, every), cycle(edges))):
        ordinary = fmt.one + fmt.min_normal // 3 + fmt.sign_bit * (i % 2)
        assert_same_counts(job, [(ordinary, 0, 65536), (edge, 3, 65500)])


@pytest.mark.parametrize(("name", "every"), [("f16_mulAdd", 3), ("bf16_mulAdd", 3)])
def test_rows_of_triples(name, every):
    op = find(name)
    for job, pair in zip(jobs(op, every), cycle(edge_pairs(op.source))):
        assert_same_counts(job, [(on_a_tie(op.source), 0, 65536), (pair, 3, 65500)])


@pytest.mark.parametrize("name", ["f16_mulAdd", "bf16_mulAdd"])
@pytest.mark.parametrize("claim", [*CLAIMS, Claim(rounding="toward-zero", overflow="infinity")])
def test_triples_at_the_ends_of_the_range(name, claim):
    op = find(name)
    job = rulebook(op, claim).first_job()
    twice = next(
        s for s in rulebook(op).hypotheses(job.chain[0]) if s[0].cause == "double-rounding"
    )
    rows = [(pair, 0, 65536) for pair in edge_pairs(op.source)]
    for each in (job, with_faults(job, twice), replace(job, canonical_nan=(0x7FFF, 0x7FFF))):
        assert_same_counts(each, rows)


@pytest.mark.parametrize("name", ["f16_mulAdd", "bf16_mulAdd"])
def test_triples_with_a_canonical_nan(name):
    op = find(name)
    job, last = (
        Job(op, (rules_of(op)(),), canonical_nan=(0x7FFF, 0x7FFF)),
        np.arange(65536, dtype="u8"),
    )
    for pair in edge_pairs(op.source):
        cases = np.stack([*leading(op, pair, last), last])
        got, judge = compute(op, rules_of(op)(nan="cuda"), cases)[0], Judge.of(job)
        judge.row(pair, 0, got.astype("u2"))
        assert judge.counts() == Judge(job).cases(cases, got).counts(), hex(pair)


def test_rows_with_a_canonical_nan():
    op = find("f16_mul")
    job = Job(op, (rules_of(op)(),), canonical_nan=(0x7FFF, 0x7FFF))
    for a in (0x3C00, 0xFD00):
        cases = np.stack([np.full(65536, a, np.uint64), np.arange(65536, dtype=np.uint64)])
        got, judge = compute(op, rules_of(op)(nan="cuda"), cases)[0], Judge.of(job)
        judge.row(a, 0, got.astype("u2"))
        assert judge.counts().cells
        assert judge.counts() == Judge(job).cases(cases, got).counts()


@pytest.mark.parametrize(
    ("name", "every"),
    [
        ("f32_to_f16", 1),
        ("f32_to_bf16", 1),
        ("f32_to_e4m3fn", 1),
        ("f32_to_e2m1", 7),
        ("i32_to_f16", 7),
    ],
)
def test_runs_of_a_conversion(name, every):
    edges = [0x800, 0x33000000, 0xB87FF000, 0x3FFFF000, 0x477FF000, 0x43E80000, 0x7F7F8000]
    edges += [0x7F800000, 0x7FC00000, 0xFFFFF800]
    for job in jobs(find(name), every):
        assert_same_counts(job, [(None, edge - 0x7FD, 0xFFD) for edge in edges])


@pytest.mark.parametrize("name", ["u32_div", "u32_rem", "i32_div", "u16_div", "i16_rem"])
def test_rows_of_numerators(name):
    op = find(name)
    fmt = op.source
    divisors = [1, 7, 19, fmt.sign_bit, fmt.sign_bit + 1, fmt.mask - 1]
    for job in jobs(op):
        starts = fmt.sign_bit - 1500, fmt.mask - 2999
        assert_same_counts(job, [(d, first, 3000) for d in divisors for first in starts])


@pytest.mark.parametrize("name", ["u32_div", "i32_rem", "u64_div", "i64_div"])
def test_listed_divisions(name):
    op = find(name)
    cases = np.ascontiguousarray(edge_cases(op)[:, ::5])
    for job in jobs(op):
        got = results(job, cases)
        assert Judge.of(job).cases(cases, got).counts() == Judge(job).cases(cases, got).counts()


@pytest.mark.parametrize("name", ["u32_div", "u32_rem", "i32_div", "i32_rem"])
@pytest.mark.parametrize("n_range", [None, ((5, 2**31 - 9),), ((7, 7),)])
def test_many_divisors(name, n_range):
    op = find(name)
    ends = [np.arange(start, start + 99) for start in (1, 2**31 - 50, 2**32 - 99)]
    divisors = np.unique([*np.concatenate(ends), *random_words(2, 0, 999) % 2**32]).astype("u8")
    for job in jobs(op):
        job = replace(job, domain=Claim(n_range=n_range))

        def evaluate(cases, job=job):
            got, right = (compute(op, rules, cases)[0] for rules in (job.chain[-1], job.chain[0]))
            got = np.where(cases[0] % 7 == 3, right, got)
            return (got ^ ((cases[0] + cases[1]) % 101 == 0)).astype("u4")

        fast, slow = (j.held_values(divisors, evaluate) for j in (Judge.of(job), Judge(job)))
        assert fast.counts() == slow.counts(), job.chain
        assert fast.counts().cells


def test_a_fault_that_no_shortcut_knows_is_judged_case_by_case(monkeypatch):
    op = find("f16_mul")
    oracle, claim = oracle_of(op), rules_of(op)()
    job = Job(op, (claim, claim.changed(kept_bits=13)), seed=1)
    monkeypatch.setattr(oracle, "shortcuts_know", oracle.shortcuts_know - {"kept_bits"})
    monkeypatch.setattr(oracle, "setup", lambda _, own=oracle.setup: own(Job(op, (claim,))))
    assert_same_counts(job, [(0x3D55, 0, 65536)])


@pytest.mark.parametrize("to", ["i8", "u8", "i4", "u4", "nf4", "e4m3fn", "e5m2"])
@pytest.mark.parametrize("source", ["f32", "bf16", "f16"])
def test_the_screen_of_groups_passes_only_what_numpy_does(source, to):
    spec = spec_of(find(f"{source}_quantize_{to}"))
    inputs, chance = spec.edge_cases(Effort()).inputs, np.random.default_rng(0)
    scales, zero_points, codes = spec.reference(inputs).outputs.arrays
    nudges = chance.integers(0, 2, len(scales)) * 2 ** chance.integers(0, 12, len(scales))
    codes = codes.copy()
    codes[::7, 5] = chance.integers(0, 256, len(codes[::7]))
    outputs = Batch(spec.op.outputs, (scales + nudges.astype(np.uint32), zero_points, codes))
    groups = Groups.of(Sample(inputs, outputs))
    ends, passes = screen(groups)
    is_right = gives(GroupModel(), ScaleRule(), groups).all(axis=1)
    assert is_right[passes].all()
    assert passes[is_right].mean() > 0.8 and not is_right.all()
    assert (ends.low == groups.ends.low).all() and (ends.high == groups.ends.high).all()
