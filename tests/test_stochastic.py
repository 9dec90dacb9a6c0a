"""Auditing stochastic rounding."""

import shlex

import numpy as np
import pytest
from helpers import DATA, causes
from helpers import halfcheck as command
from internals import edge_cases

import halfcheck
from halfcheck._core.claims import Claim
from halfcheck._operations.catalog import as_claimed, find
from halfcheck._operations.stochastic import distribution
from halfcheck._operations.stochastic.distribution import Count
from halfcheck._operations.stochastic.rules import StochasticRules
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.rulebook import rulebook

pytestmark = pytest.mark.long


def audit(code, op="f32_to_bf16", **options):
    options = {"rounding": "stochastic", "depth": "quick", "jobs": 1, **options}
    return halfcheck.audit(DATA / "functions.py", bind={op: code}, **options).results[0]


@pytest.mark.parametrize(
    ("code", "bits"),
    [
        ("add_noise", 16),
        ("add_noise(x, 0xffff - r)", 16),
        ("add_noise(x, r << 12)", 4),
        ("add_noise(x, r >> 16)", 32),
        ("add_noise(x, noise(x))", None),
        ("add_noise(x, noise(x, 8) << 8)", None),
    ],
)
def test_right_rounders_pass(code, bits):
    found = audit(code, random_bits=bits)
    assert (found.status, found.exhaustive) == ("pass", False)
    assert ("largest-bias" if bits in (4, 16) else "visible-bias") in found.parameters


@pytest.mark.parametrize(
    ("code", "bits", "expected"),
    [
        ("add_noise(x, r >> 1)", 16, {"biased"}),
        ("add_noise(x, noise(x) >> 1)", None, {"biased"}),
        ("add_noise(x, r << 1)", 16, {"not-a-neighbour", "biased", "spurious-nan"}),
        ("add_noise(x, r & 0xfffe)", 16, {"biased"}),
        ("without_carry", 16, {"not-a-neighbour"}),
        ("without_carry(x, noise(x), True)", None, {"biased"}),
        ("add_noise(x, np.where((abs(x) >= 8) & (abs(x) < 16), 0, noise(x)))", None, {"biased"}),
        ("add_noise(x, 0x8000)", None, {"not-random"}),
        ("add_noise(x, 0 * r)", 16, {"not-random"}),
        (
            "((x.view('u4') + noise(x)) >> 16).astype('u2')",
            None,
            {"nan-becomes-infinity", "nan-becomes-number"},
        ),
        ("add_noise(np.where(abs(x) < 2.0**-126, 0 * x, x), r)", 16, {"flushes-subnormal-results"}),
    ],
)
def test_planted_faults_are_named(code, bits, expected):
    assert causes(audit(code, random_bits=bits)) == expected


def test_a_claim_of_flushing_is_held_to_and_no_more():
    flushing = "add_noise(np.where(abs(x) < 2.0**-126, 0 * x, x), noise(x))"
    assert audit(flushing, subnormals="flush").status == "pass"
    assert causes(audit("add_noise(x, noise(x))", subnormals="flush")) == {"keeps-subnormals"}


def test_the_reproducer_shows_the_bias():
    (found,) = audit("add_noise(x, r >> 1)", random_bits=16).violations
    shown = " ".join(command(*shlex.split(found.reproducer)[1:]).stdout.split())
    assert "WRONG; away from zero on 0 of all 65,536 values of r" in shown


@pytest.mark.parametrize(
    ("mode", "cut"),
    [
        ("Stochastic", "nearest-even"),
        ("StochasticOdd", "nearest-odd"),
        ("StochasticFast", "nearest-away"),
        ("StochasticFastest", "toward-zero"),
    ],
)
@pytest.mark.parametrize("name", ["bf16", "e4m3fn"])
def test_gfloats_modes_are_told_apart(name, mode, cut):
    claim = {"overflow": "saturate"} if name != "bf16" else {}
    found = audit(
        f"by_gfloat(x, r, {name!r}, {mode!r}, 3)", f"f32_to_{name}", random_bits=3, **claim
    )
    assert (found.status, found.parameters["dropped-bits"]) == ("pass", cut)


@pytest.mark.parametrize(
    "name",
    [
        "f32_to_f16",
        "f64_to_bf16",
        "bf16_to_e4m3fn",
        "f32_to_e5m2fnuz",
        "f32_to_e2m1",
        "f32_to_e8m0",
    ],
)
@pytest.mark.parametrize(
    "more", [{}, {"random_bits": 5, "overflow": "saturate", "subnormals": "flush"}]
)
def test_the_oracle_and_the_reference_agree(name, more):
    claim = Claim("stochastic", **more)
    op = as_claimed(find(name), claim)
    rules, cases = rulebook(op, claim).behaviours()[0], edge_cases(op, claim)
    cases = cases[:, :: cases.shape[1] // 3000 + 1]
    expected, specified = compute(op, rules, cases)
    got = (
        expected + np.random.default_rng(0).integers(3, size=len(expected)).astype("u8") - 1
        & op.result.mask
    )
    allowed = matches(op, rules, cases, got)
    for i in np.flatnonzero(specified).tolist():
        case, came = cases[:, i].tolist(), int(got[i])
        assert rulebook(op).answer(case, rules).bits == expected[i], case
        answer = rulebook(op).answer(case, rules, came).bits
        assert (answer == came or op.result.is_nan(answer) & op.result.is_nan(came)) == allowed[i]


@pytest.mark.parametrize("share", [2**-12, 1 / 32, 0.5])
def test_the_exact_chance_of_a_false_alarm_is_as_stated(share):
    """Summed over the binomial distribution, with all the bias that is allowed."""
    rules, draws = (
        StochasticRules(),
        distribution.DRAWS,
    )
    p, k = share + distribution.slack(rules), np.arange(draws + 1)
    ways = np.append(0, np.cumsum(np.log((draws - k[:-1]) / k[1:])))
    chances = np.exp(ways + k * np.log(p) + (draws - k) * np.log1p(-p))
    fails = [
        distribution.is_biased(Count(0, share, 0, 1, n, draws, False), rules) for n in k.tolist()
    ]
    assert chances[fails].sum() < 1e-13
    assert fails[int((share + distribution.visible_bias(rules) / 2 + 0.003) * draws)]


def test_what_can_not_be_stochastic_says_so(tmp_path):
    assert "leave out f16_add" in audit("a", "f16_add").reason
    done = command(
        "vectors", "generate", tmp_path, "--op", "f32_to_f16", "--rounding", "stochastic"
    )
    assert (done.returncode, "`audit` and `explain`" in done.stderr) == (2, True)
