"""Cases worked out from the specifications, where no other oracle has the behaviour."""

import random

import pytest
from internals import reference, rules_of

from halfcheck._core.claims import Claim
from halfcheck._core.formats import F16, FORMATS, NARROW, FloatFormat
from halfcheck._operations.arithmetic.ranges import ranges
from halfcheck._operations.arithmetic.rules import RoundingRules
from halfcheck._operations.catalog import find
from halfcheck._operations.limits.limits import limit_numbers, limit_values
from halfcheck._oracle.rulebook import rulebook

ONE, TWO, MINUS_ZERO, QUIET, SIGNALLING = 0x3C00, 0x4000, 0x8000, 0x7E01, 0x7D02


@pytest.mark.parametrize(
    ("nan", "expected"),
    [
        ("x86", [0xFF00, QUIET, 0xFE00, 0xFD02]),
        ("arm", [0xFF00, 0x7F02, 0x7E00, 0xFD02]),
        ("cuda", [0x7FFF] * 4),
        ("canonical", [0x7E00] * 4),
    ],
)
def test_nan_rules(nan: str, expected: list[int]) -> None:
    cases = {
        "f32_to_f16": [0xFFA00001],
        "f16_add": [QUIET, SIGNALLING],
        "f16_div": [0, 0],
        "f16_neg": [SIGNALLING],
    }
    assert [reference(find(op), xs, nan=nan).bits for op, xs in cases.items()] == expected


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("minimum", [QUIET, QUIET, 0x7F02, MINUS_ZERO, MINUS_ZERO]),
        ("minimum-number", [ONE, ONE, ONE, MINUS_ZERO, MINUS_ZERO]),
        ("std", [QUIET, ONE, SIGNALLING, 0, MINUS_ZERO]),
        ("second-operand", [ONE, QUIET, ONE, MINUS_ZERO, 0]),
    ],
)
def test_definitions_of_min(definition: str, expected: list[int]) -> None:
    op = find("f16_min")
    (rules,) = rulebook(op, Claim(minmax=definition)).behaviours()
    cases = [(QUIET, ONE), (ONE, QUIET), (SIGNALLING, ONE), (0, MINUS_ZERO), (MINUS_ZERO, 0)]
    assert [rulebook(op).answer(case, rules).bits for case in cases] == expected
    for case in [(ONE, TWO), (TWO, ONE)]:
        assert [rulebook(o).answer(case, rules).bits for o in (op, find("f16_max"))] == [
            ONE,
            TWO,
        ]


@pytest.mark.parametrize(
    ("flush", "expected"),
    [
        ("never", [0x3FF, 0x400, 0x400, 0x400]),
        ("rounded", [0, 0x400, 0x400, 0x400]),
        ("unbounded", [0, 0, 0x400, 0x400]),
        ("exact", [0, 0, 0, 0x400]),
    ],
)
def test_the_ways_to_flush_differ_just_below_the_smallest_normal(
    flush: str, expected: list[int]
) -> None:
    below_by_quarter_units = [0x38800000 - 0x1000 * quarters for quarters in (4, 2, 1, 0)]
    op, rules = find("f32_to_f16"), RoundingRules(flush_results=flush)
    assert [rulebook(op).answer([x], rules).bits for x in below_by_quarter_units] == expected


@pytest.mark.parametrize(
    ("name", "default", "saturating", "keeping_infinity"),
    [
        ("e4m3fn", (0x7F, 0x7F), (0x7E, 0x7E), (0x7E, 0x7F)),
        ("e5m2", (0x7C, 0x7C), (0x7B, 0x7B), (0x7B, 0x7C)),
        ("e4m3fnuz", (0x80, 0x80), (0x7F, 0x7F), (0x7F, 0x80)),
        ("e5m2fnuz", (0x80, 0x80), (0x7F, 0x7F), (0x7F, 0x80)),
        ("e2m1", (0x7, 0x7), (0x7, 0x7), (0x7, 0x7)),
    ],
)
def test_the_overflow_table_in_the_docs(
    name: str, default: tuple, saturating: tuple, keeping_infinity: tuple
) -> None:
    op = find(f"f32_to_{name}")
    for claim, expected in [
        (Claim(), default),
        (Claim(overflow="saturate", infinity="saturate"), saturating),
        (Claim(overflow="saturate", infinity="keep"), keeping_infinity),
    ]:
        (rules,) = rulebook(op, claim).behaviours()
        assert (
            tuple(rulebook(op).answer([x], rules).bits for x in (0x7F000000, 0x7F800000))
            == expected
        )
        assert rulebook(op).answer([0x7FC00000], rules).specified == (name != "e2m1")


@pytest.mark.parametrize("fmt", [f for f in NARROW if f.bits <= 8], ids=lambda fmt: fmt.name)
def test_ranges_cover_float32_and_hold_at_both_ends(fmt: FloatFormat) -> None:
    op, chance = find(f"f32_to_{fmt.name}"), random.Random(0)
    for rules in (
        rules_of(op)(),
        rules_of(op)("odd"),
        rules_of(op)("up", "saturate"),
        rules_of(op)(flush_results="unbounded"),
    ):
        found = ranges(op, rules)
        assert [r.first for r in found] + [1 << 32] == [0] + [r.last + 1 for r in found]
        for first, last, bits, specified in found:
            for x in (first, chance.randint(first, last), last):
                assert rulebook(op).answer([x], rules)[::2] == (bits, specified), hex(x)


@pytest.mark.parametrize(
    ("name", "expected"),
    [  # <float.h> for _Float16, float and double; <stdfloat> for bfloat16
        ("f16", [11, 3, 5, -13, 16, -4, 4, 2]),
        ("bf16", [8, 2, 4, -125, 128, -37, 38, 2]),
        ("f32", [24, 6, 9, -125, 128, -37, 38, 4]),
        ("f64", [53, 15, 17, -1021, 1024, -307, 308, 8]),
    ],
)
def test_known_limit_numbers(name: str, expected: list[int]) -> None:
    members = ["digits", "digits10", "max_digits10", "min_exponent", "max_exponent"]
    members += ["min_exponent10", "max_exponent10", "sizeof"]
    assert [limit_numbers(FORMATS[name])[member] for member in members] == expected


def test_known_limit_values() -> None:
    assert limit_values(F16) == {
        "min": 0x0400,
        "max": 0x7BFF,
        "lowest": 0xFBFF,
        "epsilon": 0x1400,
        "denorm_min": 0x0001,
        "infinity": 0x7C00,
        "quiet_NaN": 0x7E00,
        "signaling_NaN": 0x7D00,
    }
