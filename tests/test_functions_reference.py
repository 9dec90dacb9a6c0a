"""The tables against MPFR, and each reference against its oracle and against NumPy."""

import gmpy2
import numpy as np
import pytest
from internals import edge_cases

import halfcheck
from halfcheck._core.claims import Claim
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._operations.catalog import catalog, find
from halfcheck._operations.elementary.definitions import FUNCTIONS
from halfcheck._operations.elementary.table import Mark, table_of
from halfcheck._operations.exact.rules import Kind
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.rulebook import rulebook

pytestmark = pytest.mark.long


def sigmoid(x):
    return 1 / (1 + gmpy2.exp(-x))


def gelu_tanh(x):
    inner = gmpy2.sqrt(2 / gmpy2.const_pi()) * (x + x**3 * 44715 / 10**6)
    return x * sigmoid(2 * inner)


MPFR = {
    "rcp": lambda x: 1 / x,
    "rsqrt": gmpy2.rec_sqrt,
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "softplus": lambda x: max(x, 0) + gmpy2.log1p(gmpy2.exp(-abs(x))),
    "gelu": lambda x: x * gmpy2.erfc(-x / gmpy2.sqrt(2)) / 2,
    "gelu_tanh": gelu_tanh,
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("fmt", ["f16", "bf16", "e4m3fn"])
def test_mpfr_puts_every_exact_value_between_the_tables_neighbours(fmt, name):
    op, function = find(f"{fmt}_{name}"), MPFR.get(name) or getattr(gmpy2, name)
    table, inputs = table_of(op), reals(op.source, np.arange(1 << op.source.bits, dtype="u8"))
    assert not (table["marks"] & ~Mark.EITHER_ZERO).any()  # every rounding was decided
    usual = np.isfinite(inputs) & (inputs != 0)
    with gmpy2.context(precision=320) as context:
        for x, value in zip(inputs[usual].tolist(), table["value"][usual].tolist(), strict=True):
            context.clear_flags()
            exact = function(gmpy2.mpfr(x))
            if not gmpy2.is_finite(exact) and not context.overflow:
                assert str(value) == str(float(exact)), x
            elif not 2.0**-899 < abs(value) < 2.0**899 and value:
                assert not 2.0**-899 < abs(exact) < 2.0**899, x
                assert gmpy2.is_signed(exact) == (value < 0), x
            elif int(np.frexp(value)[0] * 2**53) % 2:
                assert np.nextafter(value, -np.inf) <= exact <= np.nextafter(value, np.inf), x
            else:
                assert exact == value, x


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        ("f16_exp", 0x3C00, 0x4170),
        ("f16_exp", 0xFC00, 0),
        ("f16_exp2", 0xCE40, 0),  # 2^-25, a tie
        ("bf16_exp2", 0x4120, 0x4480),
        ("f16_log", 0x8000, 0xFC00),
        ("f16_log", 0x3C00, 0),
        ("f16_log1p", 0xBC00, 0xFC00),
        ("f16_sin", 0x8000, 0x8000),
        ("f16_rsqrt", 0x8000, 0xFC00),
        ("f16_rcp", 0xFC00, 0x8000),
        ("f16_gelu", 0xFC00, 0x8000),
        ("f16_silu", 0x7C00, 0x7C00),
        ("f16_silu", 1, 1),  # just above a tie
        ("f16_silu", 0x8001, 0x8000),
    ],
)
def test_special_values(op, x, expected):
    assert halfcheck.expected(op, x) == expected


def test_a_limit_that_is_never_reached_is_on_the_right_side():
    assert halfcheck.expected("bf16_tanh", 0x7F7F, rounding="down") == 0x3F7F
    assert halfcheck.expected("bf16_gelu", 0x7F00, rounding="down") == 0x7EFF
    assert halfcheck.expected("bf16_softplus", 0x7F00, rounding="up") == 0x7F01


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("gelu", "0.5*x*(1 + erf(x/sqrt(2)))"),
        ("expm1", "exp(x) - 1"),
        ("log1p", "log(1 + x)"),
        ("softplus", "log(1 + e**x) if x < 0 else x + log(1 + pow(e, -x))"),
    ],
)
@pytest.mark.parametrize("fmt", ["f16", "bf16"])
def test_cancellation_in_a_formula_does_not_spoil_it(fmt, name, formula):
    own, ours = catalog((), (f"own={formula}",))[f"{fmt}_own"], find(f"{fmt}_{name}")
    cases, rules = edge_cases(own), rulebook(ours, Claim(ulp=0.5)).behaviours()[0]
    expected, specified = compute(own, rules, cases)
    assert specified.sum() >= 65535
    assert matches(own, rules, cases, compute(ours, rules, cases)[0]).all()
    differs = specified & (expected != compute(ours, rules, cases)[0])
    assert not (expected[differs] & 0x7FFF).any()  # only in the signs of zeros


CLAIMS = [
    Claim(),
    Claim(ulp=0.5, subnormals="flush"),
    Claim("down", "saturate", ulp=0.5),
    Claim(ulp=2.5, abs_error=1e-3, nan="cuda"),
]


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("fmt", ["f16", "bf16", "e4m3fn", "e5m2fnuz", "e2m1"])
def test_the_oracle_and_the_reference_allow_the_same_results(fmt, claim):
    random = np.random.default_rng(0)
    for name in ("exp", "log", "tanh", "rcp", "gelu"):
        op = find(f"{fmt}_{name}")
        rules, every = rulebook(op, claim).behaviours()[0], edge_cases(op)
        cases = every[:, random.integers(every.shape[1], size=1500)]
        expected, specified = compute(op, rules, cases)
        steps = random.choice([0, 1, -1, 2, -3, op.result.sign_bit], len(expected))
        got = (expected.astype(np.int64) + steps).astype(np.uint64) & op.result.mask
        got[::7] = random.integers(op.result.mask + 1, size=len(got[::7]))
        got[::11] = 0
        allowed = matches(op, rules, cases, got)
        for i in np.flatnonzero(specified).tolist():
            x, came = [int(cases[0, i])], int(got[i])
            assert rulebook(op).answer(x, rules).bits == expected[i]
            answer = rulebook(op).answer(x, rules, came).bits
            is_same = answer == came or (op.result.is_nan(answer) and op.result.is_nan(came))
            assert is_same == allowed[i], (name, x, came)


NUMPY = {
    "round": lambda x: np.copysign(np.floor(np.abs(x.astype("f8")) + 0.5), x).astype("f2"),
    "nextUp": lambda x: np.nextafter(x, np.float16(np.inf)),
    "nextDown": lambda x: np.nextafter(x, np.float16(-np.inf)),
    "nextafter": lambda a, b: np.where(a == b, b, np.nextafter(a, b)),
    "isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= 2.0**-14),
}


@pytest.mark.parametrize("kind", Kind)
def test_numpy_agrees_on_each_exact_operation(kind):
    op = find(f"f16_{kind}")
    cases = edge_cases(op)
    rows = op.in_call_order(list(cases))
    operands = [
        row.astype("u4").view("i4") if port.name == "n" else row.astype("u2").view("f2")
        for port, row in zip(op.inputs, rows, strict=True)
    ]
    with np.errstate(all="ignore"):
        got = (NUMPY.get(kind) or getattr(np, kind))(*operands)
    got = got.view("u2") if got.dtype == np.float16 else got
    assert matches(op, rulebook(op, Claim()).behaviours()[0], cases, got.astype("u8")).all()
