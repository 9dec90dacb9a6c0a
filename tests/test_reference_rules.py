"""Cases worked out from the specifications, where no other oracle has the behaviour."""

import pytest

import halfcheck

ONE, TWO, MINUS_ZERO, QUIET, SIGNALLING = 0x3C00, 0x4000, 0x8000, 0x7E01, 0x7D02


@pytest.mark.parametrize(
    ("nan", "expected"),
    [
        ("x86", [0xFF00, QUIET, 0xFE00, 0xFD02]),
        ("arm", [0xFF00, 0x7F02, 0x7E00, 0xFD02]),
        ("cuda", [0x7FFF] * 4),
        ("canonical", [0x7E00, 0x7E00, 0x7E00, 0xFD02]),
    ],
)
def test_nan_rules(nan: str, expected: list[int]) -> None:
    cases = {
        "f32_to_f16": [0xFFA00001],
        "f16_add": [QUIET, SIGNALLING],
        "f16_div": [0, 0],
        "f16_neg": [SIGNALLING],
    }
    assert [halfcheck.expected(op, *xs, nan=nan) for op, xs in cases.items()] == expected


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
    cases = [(QUIET, ONE), (ONE, QUIET), (SIGNALLING, ONE), (0, MINUS_ZERO), (MINUS_ZERO, 0)]
    assert [halfcheck.expected("f16_min", *case, minmax=definition) for case in cases] == expected
    for case in [(ONE, TWO), (TWO, ONE)]:
        assert halfcheck.expected("f16_min", *case, minmax=definition) == ONE
        assert halfcheck.expected("f16_max", *case, minmax=definition) == TWO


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
    op = f"f32_to_{name}"
    for claim, expected in [
        ({}, default),
        ({"overflow": "saturate", "infinity": "saturate"}, saturating),
        ({"overflow": "saturate", "infinity": "keep"}, keeping_infinity),
    ]:
        large, infinity, nan = (
            halfcheck.expected(op, x, **claim) for x in (0x7F000000, 0x7F800000, 0x7FC00000)
        )
        assert (large, infinity) == expected
        assert (nan is None) == (name == "e2m1")
