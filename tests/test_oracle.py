"""The native oracle against the pure Python reference, bit for bit, NaNs included."""

import random
from functools import cache
from itertools import product
from typing import get_args

import numpy as np
import pytest

from halfcheck import _claims, _oracle, _reference
from halfcheck._backends.config import OwnFormat
from halfcheck._cases.floats import hard_cases, special_values, unpack
from halfcheck._claims import Claim
from halfcheck._formats import INTEGERS, NARROW, FloatFormat, Format
from halfcheck._ops import ARITHMETIC, Op, catalog
from halfcheck._rules import Rules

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
OPS = [op for op in catalog(OWN).values() if not op.is_table]
GROUPS = {
    fmt.name: [op for op in OPS if fmt in (op.source, op.result) and not op.is_division]
    for fmt in (*NARROW, *OWN)
}
GROUPS["f16"] = [op for op in GROUPS["f16"] if sum(op in ops for ops in GROUPS.values()) == 1]
GROUPS["f32"] = [op for op in OPS if op.name in ("f32_min", "f32_max")]
GROUPS |= {f.name: [op for op in OPS if op.is_division and op.source == f] for f in INTEGERS}
ROUNDINGS = get_args(_claims.Rounding)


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
        pools.append(unpack(op, generator.choice(hard_cases(op, 0), 512)))
    return pools


def any_claim(chance: random.Random) -> Claim:
    kinds = ["Rounding", "Overflow", "Infinity", "Subnormals", "Nan", "MinMax"]
    return Claim(*(chance.choice(get_args(getattr(_claims, kind))) for kind in kinds))


def assert_agree(op: Op, rules: Rules, cases: np.ndarray) -> None:
    bits, specified = _oracle.compute(op, rules, cases)
    for case, *native in zip(cases.T.tolist(), bits.tolist(), specified.tolist(), strict=True):
        expected = _reference.compute(op, op.sort_order(case), rules)
        assert native == [expected.bits, expected.specified], (op.name, [*map(hex, case)], rules)


def test_the_groups_hold_every_operation() -> None:
    assert {op for ops in GROUPS.values() for op in ops} == set(OPS)


@pytest.mark.parametrize("group", GROUPS)
def test_every_operation_in_every_rounding_mode_and_under_mixed_claims(group: str) -> None:
    for op in GROUPS[group]:
        chance, pools = random.Random(op.name), candidates(op)
        behaviours = [Rules(rounding) for rounding in ROUNDINGS]
        behaviours += [chance.choice(any_claim(chance).behaviours(op)) for _ in range(6)]
        for rules in behaviours:
            drawn = [pool[:, chance.choices(range(pool.shape[1]), k=10)] for pool in pools]
            assert_agree(op, rules, np.concatenate(drawn, axis=1))


@pytest.mark.parametrize("name", ["f16", "e4m3fn", "e4m3fnuz", "e2m1", "tiny"])
def test_every_class_of_operand_under_every_nan_and_minmax_rule(name: str) -> None:
    for kind in ("add", "sub", "mul", "div", "sqrt", "neg", "abs", "min", "max", "lt", "ne"):
        op = catalog(OWN)[f"{name}_{kind}"]
        cases = np.array(list(product(landmarks(op.source), repeat=op.arity)), np.uint64).T
        for nan in ("x86", "arm", "cuda", "canonical"):
            for rules in Claim(nan=nan).behaviours(op):
                assert_agree(op, rules, cases)


@pytest.mark.parametrize("fmt", [*NARROW, *OWN], ids=lambda fmt: fmt.name)
def test_every_way_to_flush_at_the_smallest_normal(fmt: FloatFormat) -> None:
    op = catalog(OWN)[f"f64_to_{fmt.name}"]
    below = 2.0**fmt.min_exponent * (1 - np.arange(10) / (8 * fmt.min_normal))
    cases = np.concatenate([below, -below]).view(np.uint64)[None]
    for rounding in ROUNDINGS:
        for rules in Claim(rounding, subnormals="flush").behaviours(op):
            assert_agree(op, rules, cases)
