"""The pure Python reference against other people's oracles, and the parts that `expected` hides."""

import math
import operator
import random
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import gfloat
import gmpy2
import ml_dtypes
import numpy as np
import pytest
import softfloatpy as sf
from gfloat import formats as gformats
from internals import reference, rules_of

from halfcheck._core.arrays import unpack
from halfcheck._core.claims import Claim
from halfcheck._core.formats import F16, F32, F64, FORMATS, INTEGERS, NARROW, FloatFormat, Format
from halfcheck._core.numbers import Flag
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic import Arithmetic
from halfcheck._operations.arithmetic.cases import boundary_cases
from halfcheck._operations.arithmetic.ranges import ranges
from halfcheck._operations.arithmetic.rules import RoundingRules
from halfcheck._operations.catalog import find
from halfcheck._operations.floats.cases import special_pairs, special_values
from halfcheck._operations.limits.limits import limit_numbers, limit_values
from halfcheck._oracle.rulebook import rulebook

every_format = pytest.mark.parametrize("fmt", NARROW, ids=lambda fmt: fmt.name)
DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "f32": np.float32,
    "f64": np.float64,
}


def values_of(fmt: Format, codes: Iterable[int]) -> np.ndarray:
    dtype = DTYPES.get(fmt.name) or f"{fmt.name[0]}{fmt.size}"
    return np.array(list(codes), f"u{fmt.size}").view(dtype)


@np.errstate(invalid="ignore")
def floats_of(fmt: Format, codes: Iterable[int]) -> list[float]:
    return values_of(fmt, codes).astype(np.float64).tolist()


def shown(fmt: Format, code: int) -> str:
    """A result with every NaN the same."""
    return "nan" if isinstance(fmt, FloatFormat) and fmt.is_nan(code) else fmt.hex(code)


def cases_of(op: Op, count: int) -> list[tuple[int, ...]]:
    """Special values in all combinations, and a seeded sample of hard and of arbitrary cases."""
    fmt, chance = op.source, random.Random(op.name)
    if 1 << op.input_bits <= count:
        return list(product(range(fmt.mask + 1), repeat=op.arity))
    special = special_values(fmt).tolist()
    if op.arity > 1:
        top = fmt.max_finite
        few = [0, 1, fmt.min_normal, fmt.one, top, top + 1, top + 2, fmt.sign_bit - 1]
        special = sorted({(code | sign) & fmt.mask for code in few for sign in (0, fmt.sign_bit)})
        special = special[:: op.arity - 1] + special[-3:] * (op.arity - 2)
    cases = list(product(special, repeat=op.arity))
    cases += [tuple(chance.getrandbits(fmt.bits) for _ in range(op.arity)) for _ in range(count)]
    if op.arity > 1 or fmt.bits > 16:
        edge_cases = boundary_cases(op, 0) if op.spec_class is Arithmetic else special_pairs(op, 0)
        chosen = edge_cases[chance.choices(range(len(edge_cases)), k=count)]
        cases += map(tuple, unpack(op, chosen).T.tolist())
    return cases


# SoftFloat

SOFT_MODES = {
    "nearest-even": sf.RoundingMode.NEAR_EVEN,
    "nearest-away": sf.RoundingMode.NEAR_MAX_MAG,
    "toward-zero": sf.RoundingMode.MIN_MAG,
    "up": sf.RoundingMode.MAX,
    "down": sf.RoundingMode.MIN,
}
SOFT_TYPES = {
    "f16": sf.Float16,
    "bf16": sf.BFloat16,
    "f32": sf.Float32,
    "f64": sf.Float64,
    "i32": sf.Int32,
    "i64": sf.Int64,
    "u32": sf.UInt32,
    "u64": sf.UInt64,
}
SOFT_ROUNDING = {
    "f32_to_f16": sf.f32_to_f16,
    "f64_to_f16": sf.f64_to_f16,
    "f32_to_bf16": sf.f32_to_bf16,
    "i32_to_f16": sf.i32_to_f16,
    "i64_to_f16": sf.i64_to_f16,
    "u32_to_f16": sf.ui32_to_f16,
    "u64_to_f16": sf.ui64_to_f16,
    "f16_to_i32": lambda x: sf.f16_to_i32(x, exact=False),
    "f16_to_i64": lambda x: sf.f16_to_i64(x, exact=False),
    "f16_to_u32": lambda x: sf.f16_to_ui32(x, exact=False),
    "f16_to_u64": lambda x: sf.f16_to_ui64(x, exact=False),
    "f16_add": sf.f16_add,
    "f16_sub": sf.f16_sub,
    "f16_mul": sf.f16_mul,
    "f16_div": sf.f16_div,
    "f16_sqrt": sf.f16_sqrt,
    "f16_mulAdd": sf.f16_mul_add,
}
SOFT_EXACT = {
    "f16_to_f32": sf.f16_to_f32,
    "f16_to_f64": sf.f16_to_f64,
    "f16_neg": sf.f16_neg,
    "f16_eq": sf.f16_eq,
    "f16_ne": lambda a, b: not sf.f16_eq(a, b),
    "f16_lt": sf.f16_lt,
    "f16_le": sf.f16_le,
    "f16_gt": lambda a, b: sf.f16_lt(b, a),
    "f16_ge": lambda a, b: sf.f16_le(b, a),
    "f16_isnan": sf.f16_is_nan,
    "f16_isinf": sf.f16_is_inf,
}


@pytest.mark.parametrize("name", [*SOFT_ROUNDING, *SOFT_EXACT])
def test_softfloat_gives_the_same_values_and_flags(name: str) -> None:
    op, function = find(name), (SOFT_ROUNDING | SOFT_EXACT)[name]
    load = SOFT_TYPES[op.source.name].from_bytes
    cases = [(c, [load(x.to_bytes(op.source.size)) for x in c]) for c in cases_of(op, 500)]
    sf.set_tininess_mode(sf.TininessMode.AFTER_ROUNDING)
    for rounding in SOFT_MODES if name in SOFT_ROUNDING else ["nearest-even"]:
        sf.set_rounding_mode(SOFT_MODES[rounding])
        rules = rules_of(op)(rounding)
        for case, operands in cases:
            sf.set_exception_flags(0)
            result = function(*operands)
            bits = result if isinstance(result, bool) else int.from_bytes(result.to_bytes())
            ours, where = rulebook(op).answer(case, rules), (rounding, *map(hex, case))
            assert ours.flags == sf.get_exception_flags(), where
            assert ours.specified != (op.to_integer and ours.flags == Flag.INVALID), where
            if ours.specified:
                assert shown(op.result, ours.bits) == shown(op.result, bits), where


# TestFloat

TESTFLOAT_MODES = {
    "near_even": "nearest-even",
    "near_maxMag": "nearest-away",
    "minMag": "toward-zero",
    "max": "up",
    "min": "down",
    "odd": "odd",
}


def test_every_line_of_testfloat_with_its_flags(shared: Path) -> None:
    paths = sorted((shared / "testfloat").glob("*.txt"))
    assert paths
    for path in paths:
        name, mode, _ = path.name.split(".")
        op = find(name)
        rules = rules_of(op)(TESTFLOAT_MODES[mode])
        lines = path.read_text().splitlines()
        assert lines, path.name
        for line in lines:
            *operands, bits, flags = (int(word, 16) for word in line.split())
            ours = rulebook(op).answer(operands, rules)
            assert ours.flags == flags, (path.name, line)
            if name == "f32_to_bf16":  # SoftFloat shifts this payload by one bit less than x86
                assert shown(op.result, ours.bits) == shown(op.result, bits), (path.name, line)
            else:
                assert ours.bits == bits, (path.name, line)


# MPFR

MPFR_MODES = {
    "nearest-even": gmpy2.RoundToNearest,
    "toward-zero": gmpy2.RoundToZero,
    "up": gmpy2.RoundUp,
    "down": gmpy2.RoundDown,
}
MPFR_METHODS = {"convert": "plus", "mulAdd": "fma"}


def mpfr_context(fmt: FloatFormat, rounding: str) -> gmpy2.context:
    return gmpy2.context(
        precision=fmt.fraction_bits + 1,
        emin=fmt.min_exponent - fmt.fraction_bits + 1,
        emax=fmt.max_exponent + 1,
        subnormalize=True,
        round=MPFR_MODES[rounding],
    )


@pytest.mark.parametrize("name", ["f16", "bf16", "e5m2"])
@pytest.mark.parametrize(
    "pattern", ["f64_to_{}", "{}_add", "{}_sub", "{}_mul", "{}_div", "{}_sqrt", "{}_mulAdd"]
)
def test_mpfr_gives_the_same_values(pattern: str, name: str) -> None:
    op = find(pattern.format(name))
    cases = cases_of(op, 256)
    columns = [map(gmpy2.mpfr, floats_of(op.source, column)) for column in zip(*cases, strict=True)]
    operands = list(zip(*columns, strict=True))
    truncate = getattr(mpfr_context(op.result, "toward-zero"), MPFR_METHODS.get(op.kind, op.kind))
    for rounding in MPFR_MODES:
        function = getattr(mpfr_context(op.result, rounding), MPFR_METHODS.get(op.kind, op.kind))
        ours = floats_of(op.result, [reference(op, case, rounding=rounding).bits for case in cases])
        for case, xs, value in zip(cases, operands, ours, strict=True):
            assert repr(value) == repr(float(function(*xs))), (rounding, *map(hex, case))

    # MPFR has no round-to-odd: it is truncation, with the last bit set if anything was lost.
    for case, xs in zip(cases, operands, strict=True):
        result = truncate(*xs)
        if gmpy2.is_finite(result):
            bits = np.array(float(result)).astype(DTYPES[name]).view(f"u{op.result.size}").item()
            assert reference(op, case, rounding="odd").bits == bits | (result.rc != 0), case


@pytest.mark.parametrize("fmt", INTEGERS, ids=lambda fmt: fmt.name)
def test_gmp_divides_the_same_way(fmt: Format) -> None:
    ops, chance = [find(f"{fmt.name}_{kind}") for kind in ("div", "rem")], random.Random(0)
    codes = [0, 1, 2, 7, fmt.sign_bit - 1, fmt.sign_bit, fmt.mask - 1, fmt.mask]
    codes += [chance.getrandbits(chance.randint(1, fmt.bits)) for _ in range(8)]
    codes += [chance.getrandbits(fmt.bits) for _ in range(8)]
    values = dict(zip(codes, values_of(fmt, codes).tolist(), strict=True))
    for n, d in product(values, repeat=2):
        ours = [reference(op, (n, d)) for op in ops]
        if d == 0 or values[n] // values[d] > fmt.highest:
            assert not any(outcome.specified for outcome in ours)
        else:
            theirs = gmpy2.t_divmod(values[n], values[d])
            assert ours == [(x & fmt.mask, 0, True) for x in theirs]


# gfloat

GFLOAT_MODES = {
    "nearest-even": gfloat.RoundMode.TiesToEven,
    "nearest-away": gfloat.RoundMode.TiesToAway,
    "toward-zero": gfloat.RoundMode.TowardZero,
    "up": gfloat.RoundMode.TowardPositive,
    "down": gfloat.RoundMode.TowardNegative,
}


def _fnuz(name: str, precision: int, bias: int) -> gfloat.FormatInfo:
    return gfloat.FormatInfo(
        name,
        8,
        precision,
        bias=bias,
        is_signed=True,
        domain=gfloat.Domain.Finite,
        has_nz=False,
        num_high_nans=0,
        has_subnormals=True,
        is_twos_complement=False,
    )


GFLOAT_FORMATS = {
    "f16": gformats.format_info_binary16,
    "bf16": gformats.format_info_bfloat16,
    "e5m2": gformats.format_info_ocp_e5m2,
    "e4m3fn": gformats.format_info_ocp_e4m3,
    "e5m2fnuz": _fnuz("e5m2fnuz", 3, 16),
    "e4m3fnuz": _fnuz("e4m3fnuz", 4, 8),
    "e3m2": gformats.format_info_ocp_e3m2,
    "e2m3": gformats.format_info_ocp_e2m3,
    "e2m1": gformats.format_info_ocp_e2m1,
}


def sampled_magnitudes(fmt: FloatFormat) -> list[int]:
    """Every finite code of a small format. At 16 bits, the ends of each binade and some others."""
    codes = range(fmt.max_finite + 1)
    if fmt.bits <= 8:
        return list(codes)
    ends = [code for code in codes if (code + 1) % fmt.min_normal < 2]
    return sorted({*ends, 1, 2, *random.Random(0).sample(codes, 128)})


@cache
def boundaries(fmt: FloatFormat, source: FloatFormat) -> list[int]:
    """Values and the midpoints above them, each with its neighbours in the source format."""
    info = GFLOAT_FORMATS[fmt.name]
    codes = np.array(sampled_magnitudes(fmt))
    values = gfloat.decode_ndarray(info, codes)
    units = info.smallest * 2.0 ** np.maximum((codes >> fmt.fraction_bits) - 1, 0)
    beyond = [info.max + units[-1], 4 * info.max, math.inf]
    with np.errstate(over="ignore"):
        centres = np.concatenate([values, values + units / 2, beyond]).astype(DTYPES[source.name])
    near = {c + step for c in centres.view(f"u{source.size}").tolist() for step in (-1, 0, 1)}
    near -= {-1, source.infinity + 1}
    return sorted(code | sign for code in near for sign in (0, source.sign_bit))


@every_format
@pytest.mark.parametrize("saturate", [False, True], ids=["default", "saturate"])
def test_gfloat_rounds_the_boundaries_the_same_way(fmt: FloatFormat, saturate: bool) -> None:
    info = GFLOAT_FORMATS[fmt.name]
    # Where there is nothing to overflow to, gfloat raises unless it is told to saturate.
    sat = saturate or fmt.specials == "none"
    just_below_the_first_tie = math.nextafter(info.smallest / 2, 0)
    for source in (F32, F64) if fmt.bits <= 8 else (F64,):
        op, inputs = find(f"{source.name}_to_{fmt.name}"), boundaries(fmt, source)
        exact = np.array(floats_of(source, inputs))
        for rounding, mode in GFLOAT_MODES.items():
            rules = rulebook(op, Claim(rounding, "saturate" if saturate else None)).behaviours()[0]
            codes = np.array([rulebook(op).answer([x], rules).bits for x in inputs])
            ours = gfloat.decode_ndarray(info, codes).tolist()
            for x, value in zip(exact.tolist(), ours, strict=True):
                theirs = float(gfloat.round_float(info, x, mode, sat))
                if rounding == "nearest-away" and abs(x) == just_below_the_first_tie:
                    # Zero is nearer. gfloat 0.5 adds a half in float64, and that sum rounds up.
                    theirs = math.copysign(0, x) if info.has_nz else 0.0
                assert repr(value) == repr(theirs), (rounding, x.hex())


# ml_dtypes, and NumPy for binary16


def assert_same_codes(op: Op, cases: Sequence[Sequence[int]], theirs: np.ndarray) -> None:
    rules = rulebook(op, Claim()).behaviours()[0]
    for case, code in zip(cases, theirs.view(f"u{op.result.size}").tolist(), strict=True):
        ours = rulebook(op).answer(case, rules)
        if ours.specified:
            assert shown(op.result, ours.bits) == shown(op.result, code), (op.name, *map(hex, case))


@every_format
@np.errstate(all="ignore")
def test_ml_dtypes_converts_the_same_way(fmt: FloatFormat) -> None:
    for source in (F32, F64):
        inputs = boundaries(fmt, source) + special_values(source).tolist()
        theirs = values_of(source, inputs).astype(DTYPES[fmt.name])
        assert_same_codes(find(f"{source.name}_to_{fmt.name}"), [[x] for x in inputs], theirs)
    for name in (f"{fmt.name}_to_f32", f"{fmt.name}_to_f64", f"i16_to_{fmt.name}"):
        op = find(name)
        cases = cases_of(op, 512)
        theirs = values_of(op.source, (x for (x,) in cases)).astype(DTYPES[op.result.name])
        assert_same_codes(op, cases, theirs)


@every_format
@np.errstate(all="ignore")
def test_ml_dtypes_calculates_the_same_way(fmt: FloatFormat) -> None:
    functions = {kind: getattr(operator, kind) for kind in ("add", "sub", "mul", "neg", "abs")}
    functions |= {kind: getattr(operator, kind) for kind in ("eq", "ne", "lt", "le", "gt", "ge")}
    functions |= {kind: getattr(np, kind) for kind in ("sqrt", "isnan", "isinf", "isfinite")}
    for kind, function in (functions | {"div": np.divide}).items():
        op = find(f"{fmt.name}_{kind}")
        cases = cases_of(op, 256)
        operands = [values_of(fmt, column) for column in zip(*cases, strict=True)]
        assert_same_codes(op, cases, function(*operands))


# Limits


@every_format
def test_limits_are_those_of_finfo(fmt: FloatFormat) -> None:
    info, numbers, codes = ml_dtypes.finfo(DTYPES[fmt.name]), limit_numbers(fmt), limit_values(fmt)
    values = dict(zip(codes, floats_of(fmt, codes.values()), strict=True))
    names = {"min": "smallest_normal", "max": "max", "lowest": "min", "epsilon": "eps"}
    for ours, theirs in (names | {"denorm_min": "smallest_subnormal"}).items():
        assert values[ours] == float(getattr(info, theirs)), ours
    assert numbers["digits"] == info.nmant + 1
    assert (numbers["min_exponent"], numbers["max_exponent"]) == (info.minexp + 1, info.maxexp)
    assert numbers["min_exponent10"] == math.ceil(math.log10(values["min"]))
    assert numbers["max_exponent10"] == math.floor(math.log10(values["max"]))

    everything = np.array(floats_of(fmt, range(fmt.mask + 1)))
    assert numbers["has_infinity"] == np.isinf(everything).any() == ("infinity" in values)
    assert numbers["has_quiet_NaN"] == np.isnan(everything).any() == ("quiet_NaN" in values)
    assert all(math.isnan(value) for name, value in values.items() if "NaN" in name)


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


def test_the_canonical_rule_can_reach_a_negation() -> None:
    assert reference(find("f16_neg"), [0x7D02], nan="canonical").bits == 0x7E00
