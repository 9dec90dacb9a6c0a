"""The native oracle against the pure Python reference, bit for bit, NaNs included."""

import random
from dataclasses import replace
from functools import cache
from itertools import product
from typing import get_args

import numpy as np
import pytest
from internals import edge_cases, rules_of

from halfcheck._core import claims
from halfcheck._core.arrays import thinned, unpack
from halfcheck._core.claims import Claim
from halfcheck._core.formats import F32, INTEGERS, NARROW, SCALES, FloatFormat, Format
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op, operands, result
from halfcheck._core.rules import Rules
from halfcheck._operations.arithmetic import Arithmetic
from halfcheck._operations.arithmetic.cases import boundary_cases
from halfcheck._operations.arithmetic.reference import exact_result
from halfcheck._operations.arithmetic.rules import ARITHMETIC, RoundingRules
from halfcheck._operations.catalog import catalog, find
from halfcheck._operations.compare import Comparisons
from halfcheck._operations.exact import ExactOperations
from halfcheck._operations.floats.cases import special_values
from halfcheck._operations.floats.flags import by_reference
from halfcheck._operations.integer_division import Division
from halfcheck._operations.integer_division.rules import DivisionRules
from halfcheck._oracle.arrays import compute, specified
from halfcheck._oracle.marks import ALL, Mark
from halfcheck._oracle.rulebook import rulebook
from halfcheck._targets.config import OwnFormat

# The corners of what halfcheck.toml accepts.
OWN = tuple(
    OwnFormat(name=name, exponent_bits=e, fraction_bits=f, bias=bias, specials=specials).as_format()
    for name, e, f, bias, specials in [
        ("tiny", 2, 1, 1, "ieee"),
        ("long", 2, 13, 1, "ieee"),
        ("wide", 8, 1, 127, "ieee"),
        ("skewed", 4, 6, 14, "fn"),
        ("dlfloat", 6, 9, 31, "fnuz"),
        ("high", 7, 5, 1, "none"),
    ]
)
# Blocks, scaled casts and functions are held to their references in files of their own.
SPECS = Arithmetic, Comparisons, Division, ExactOperations
OPS = [op for op in catalog(OWN).values() if op.spec_class in SPECS]
GROUPS = {
    fmt.name: [op for op in OPS if fmt in (op.source, op.result) and not op.held]
    for fmt in (*NARROW, *OWN, *SCALES)
}
GROUPS["f16"] = [op for op in GROUPS["f16"] if sum(op in ops for ops in GROUPS.values()) == 1]
GROUPS["f32"] = [op for op in OPS if op.name in ("f32_min", "f32_max")]
GROUPS |= {f.name: [op for op in OPS if op.held and op.source == f] for f in INTEGERS}
ROUNDINGS = get_args(claims.FixedRounding)


@cache
def landmarks(fmt: Format) -> list[int]:
    """One code of each class, in both signs."""
    codes = [0, 1, fmt.sign_bit - 1]
    if isinstance(fmt, FloatFormat):
        codes += [fmt.max_finite + 1, fmt.max_finite + 2]
    return sorted({(code | sign) & fmt.mask for code in codes for sign in (0, fmt.sign_bit)})


def candidates(op: Op) -> list[np.ndarray]:
    """Pools of cases to draw from, with one row for each operand."""
    fmt, generator = op.source, np.random.default_rng(list(op.name.encode()))
    pools = [
        np.array(list(product(landmarks(fmt), repeat=op.arity)), np.uint64).T,
        generator.choice(special_values(fmt), (op.arity, 512)),
        generator.integers(0, fmt.mask, (op.arity, 512), np.uint64, endpoint=True),
    ]
    if (op.arity > 1 and op.kind in ARITHMETIC) or (op.kind == "convert" and fmt.bits > 16):
        pools.append(unpack(op, generator.choice(boundary_cases(op, 0), 512)))
    return pools


def any_claim(chance: random.Random) -> Claim:
    kinds = ["Overflow", "Infinity", "Subnormals", "Nan", "MinMax"]
    words = (chance.choice(get_args(getattr(claims, f"{kind}Claim"))) for kind in kinds)
    integers = chance.choice(get_args(claims.IntegerOverflowClaim))
    return Claim(chance.choice(ROUNDINGS), *words, integer_overflow=integers)


def assert_agree(op: Op, rules: Rules, cases: np.ndarray) -> None:
    bits, specified = compute(op, rules, cases)
    for case, *native in zip(cases.T.tolist(), bits.tolist(), specified.tolist(), strict=True):
        expected = rulebook(op).answer(op.in_call_order(case), rules)
        assert native == [expected.bits, expected.specified], (op.name, [*map(hex, case)], rules)


def test_the_groups_hold_every_operation() -> None:
    assert {op for ops in GROUPS.values() for op in ops} == set(OPS)


@pytest.mark.parametrize("group", GROUPS)
def test_every_operation_in_every_rounding_mode_and_under_mixed_claims(group: str) -> None:
    for op in GROUPS[group]:
        chance, pools = random.Random(op.name), candidates(op)
        behaviours = [rulebook(op, Claim(rounding)).behaviours()[0] for rounding in ROUNDINGS]
        behaviours += [
            chance.choice(rulebook(op, any_claim(chance)).behaviours()) for _ in range(6)
        ]
        for rules in behaviours:
            drawn = [pool[:, chance.choices(range(pool.shape[1]), k=10)] for pool in pools]
            assert_agree(op, rules, np.concatenate(drawn, axis=1))


@pytest.mark.parametrize("name", ["f16", "e4m3fn", "e4m3fnuz", "e2m1", "tiny"])
def test_every_class_of_operand_under_every_nan_and_minmax_rule(name: str) -> None:
    for kind in ("add", "sub", "mul", "div", "sqrt", "neg", "abs", "min", "max", "lt", "ne"):
        op = catalog(OWN)[f"{name}_{kind}"]
        cases = np.array(list(product(landmarks(op.source), repeat=op.arity)), np.uint64).T
        for nan in ("x86", "arm", "cuda", "canonical"):
            for rules in rulebook(op, Claim(nan=nan)).behaviours():
                assert_agree(op, rules, cases)


@pytest.mark.parametrize("fmt", [*NARROW, *OWN], ids=lambda fmt: fmt.name)
def test_every_way_to_flush_at_the_smallest_normal(fmt: FloatFormat) -> None:
    op = catalog(OWN)[f"f64_to_{fmt.name}"]
    below = 2.0**fmt.min_exponent * (1 - np.arange(10) / (8 * fmt.min_normal))
    cases = np.concatenate([below, -below]).view(np.uint64)[None]
    for rounding in ROUNDINGS:
        for rules in rulebook(op, Claim(rounding, subnormals="flush")).behaviours():
            assert_agree(op, rules, cases)


@pytest.mark.parametrize("fmt", SCALES, ids=lambda fmt: fmt.name)
def test_formats_without_a_sign_or_subnormals(fmt: FloatFormat) -> None:
    codes = np.arange(fmt.mask + 1, dtype=np.uint64)[None]
    values = compute(Arithmetic.conversion(fmt, F32), RoundingRules(), codes)[0]
    assert values[0] == (0 if fmt.subnormals else 0x00400000)  # 2^-127
    inputs = (values + np.array([[0], [1], [2**22], [2**31]], np.uint64)).reshape(1, -1) % 2**32
    for rounding in ROUNDINGS:
        assert_agree(Arithmetic.conversion(fmt, F32), RoundingRules(rounding), codes)
        assert_agree(Arithmetic.conversion(F32, fmt), RoundingRules(rounding), inputs)
    back = compute(Arithmetic.conversion(F32, fmt), RoundingRules(), values[None])[0]
    assert back.tolist() == codes[0].tolist()


def test_the_model_of_floor_division_is_pythons() -> None:
    pairs = [(n, d) for n, d in product(range(-128, 128), repeat=2) if d and (n, d) != (-128, -1)]
    n, d = np.array(pairs).T
    cases = (np.array([d, n]) % 256).astype(np.uint64)
    for name, expected in (("i8_div", n // d), ("i8_rem", n % d)):
        got, _ = compute(catalog()[name], DivisionRules(floors=True), cases)
        assert got.tolist() == (expected % 256).tolist()


def test_an_unknown_kind_is_an_error() -> None:
    for name in ("f16_add", "f16_lt", "u8_div"):
        op = replace(catalog()[name], kind="other")
        with pytest.raises(ValueError, match="other"):
            rulebook(op).answer([1, 1], rules_of(op)())
        with pytest.raises(ValueError, match="has no other"):
            compute(op, rules_of(op)(), np.ones((2, 1), np.uint64))


def test_the_oracle_refuses_a_division_that_it_would_get_wrong() -> None:
    op = replace(catalog()["f16_div"], inputs=operands(F32, 2), outputs=result(F32))
    with pytest.raises(ValueError, match="16 bits"):
        compute(op, RoundingRules(), np.ones((2, 1), np.uint64))


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        "f32_to_f16",
        "f64_to_bf16",
        "f32_to_e4m3fn",
        "f32_to_e5m2fnuz",
        "f32_to_e2m1",
        "f32_to_e8m0",
        "i64_to_f16",
        "f16_to_f32",
        "f16_to_i8",
        "bf16_to_u64",
        "bf16_to_i32",
        "f16_add",
        "bf16_mul",
        "e4m3fn_div",
        "f16_div",
        "f16_sqrt",
        "f16_mulAdd",
        "e5m2_mulAdd",
        "f16_neg",
        "f16_lt",
        "f16_eq",
        "bf16_min",
        "f16_isnan",
    ],
)
def test_fast_marks_are_the_references(name):
    op, free = find(name), np.uint32(Mark.ZERO_DIVISOR | Mark.MAY_BE_INVALID)
    listed = edge_cases(op)
    claims = [Claim(rounding) for rounding in ("nearest-even", "up", "toward-zero", "odd")]
    for i, claim in enumerate([*claims, Claim(subnormals="flush"), Claim(overflow="saturate")]):
        rules, cases = rulebook(op, claim).behaviours()[0], listed[:, i:]
        cases = cases[:, thinned(cases.shape[1], 1200)]
        cases = cases[:, specified(op, rules, cases) | op.to_integer]

        class Unrounded(op.spec_class):
            def before_rounding(self, operands, rules=rules):
                xs = [decode(op.source, code, rules.flush_inputs) for code in operands]
                rounds = op.spec_class is Arithmetic and op.kind != "neg"
                return exact_result(op.kind, xs, rules) if rounds else None

        fast, slow = (
            rulebook(op).flag_marks(rules, cases),
            by_reference(Unrounded(op), rules, cases),
        )
        mask = ALL if name == "f32_to_e8m0" else ~free
        assert (fast & mask).tolist() == (slow & mask).tolist(), claim
