"""The faults that we can model: each is a cause, and a change to the rules that gives its bits."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from halfcheck._claims import MINMAX
from halfcheck._formats import F16, F32, F64, FloatFormat, IntFormat
from halfcheck._ops import ARITHMETIC, COMPARISONS, Op
from halfcheck._reference import decode
from halfcheck._rules import Rules

# Steps are ordered as a value meets them, which decides who is blamed where two give the same bits.
READ, FIRST_ROUNDING, ROUNDING, RANGE, WRITE = range(5)

ROUNDINGS = {
    "nearest-even": ("rounds-to-nearest", "rounds to nearest, ties to even"),
    "toward-zero": ("rounds-toward-zero", "rounds toward zero"),
    "nearest-away": ("rounds-ties-away", "rounds to nearest, ties away from zero"),
    "up": ("rounds-up", "rounds up"),
    "down": ("rounds-down", "rounds down"),
    "odd": ("rounds-to-odd", "rounds to odd"),
    "away": ("rounds-away-from-zero", "rounds away from zero"),
    "nearest-up": ("rounds-ties-up", "rounds to nearest, ties up"),
    "nearest-toward-zero": ("rounds-ties-toward-zero", "rounds to nearest, ties toward zero"),
}


@dataclass(frozen=True)
class Step:
    cause: str
    phrase: str  # completes "This code ..."
    stage: int
    changes: tuple[tuple[str, str | int | bool], ...]
    support: int  # the fewest wrong results that can show this fault

    def apply(self, rules: Rules) -> Rules:
        changes: dict[str, Any] = dict(self.changes)
        return rules._replace(**changes)


Suspect = tuple[Step, ...]  # steps that are tried together, as one may hide the other


def _step(cause: str, phrase: str, stage: int, support: int = 4, **changes: str | int) -> Step:
    return Step(cause, phrase, stage, tuple(changes.items()), support)


def magnitude_key(fmt: FloatFormat, code: int) -> int:
    value = decode(fmt, code)
    return int.from_bytes(struct.pack("<d", value.top / value.bottom), "little")


def _spell(key: int) -> str:
    return f"{struct.unpack('<d', key.to_bytes(8, 'little'))[0]:.9g}"


def threshold_step(field: str, key: int) -> Step:
    cause, phrase = {
        "zero_below": ("early-underflow", "gives zero for magnitudes below {}"),
        "infinite_from": ("early-overflow", "overflows from {} up"),
        "nan_from": ("overflow-gives-nan", "gives NaN from {} up"),
    }[field]
    return _step(cause, phrase.format(_spell(key)), RANGE, 2, **{field: key})


@cache
def suspects(op: Op, claim: Rules) -> list[Suspect]:
    """Where two explain the results equally well, the earlier one is named."""
    if op.is_division:
        return [(step,) for step in _division(op)]
    steps = [*_ordering(op), *_reading(op)]
    if op.kind != "convert" and op.kind not in ARITHMETIC:
        return [(step,) for step in (*steps, *_zeros(op))]
    steps = [*_range(op, claim), *_nans(op), *steps, *_zeros(op), *_lost_bits(op)]
    return [*_roundings(op, claim), *((step,) for step in steps)]


def _roundings(op: Op, claim: Rules) -> Iterator[Suspect]:
    infinite = _step("does-not-saturate", "overflows to infinity", RANGE, overflow="infinite")
    first_roundings: list[Suspect] = [(step,) for step in _first_roundings(op)]
    yield from first_roundings
    for mode, (cause, phrase) in ROUNDINGS.items():
        if mode == claim.rounding:
            continue
        whole = _step(cause, phrase, ROUNDING, rounding=mode)
        yield (whole,)
        if isinstance(op.result, IntFormat):
            continue
        normal = _step(
            cause,
            f"{phrase} where the result is normal",
            ROUNDING,
            rounding=mode,
            subnormal_rounding=claim.rounding,
        )
        tiny = f"{phrase} where the result is subnormal"
        yield from ((whole, infinite), (normal,), (normal, infinite))
        yield (_step(cause, tiny, ROUNDING, subnormal_rounding=mode),)
        for via in first_roundings[:1]:
            yield from ((*via, whole), (*via, whole, infinite))
    if isinstance(op.result, FloatFormat):
        yield (infinite,)


def _first_roundings(op: Op) -> Iterator[Step]:
    result, source = op.result, op.source
    if isinstance(result, IntFormat):
        return

    def through(name: str, bits: int, min_exponent: int) -> Step:
        phrase = f"rounds twice, first to {name}"
        changes = {"via_bits": bits, "via_min_exponent": min_exponent}
        return _step("double-rounding", phrase, FIRST_ROUNDING, 2, **changes)

    precision = source.fraction_bits + 1 if isinstance(source, FloatFormat) else source.bits
    for name, via in [("float32", F32), ("float64", F64), ("f16", F16)]:
        narrows = op.kind in ARITHMETIC or via.fraction_bits + 1 < precision
        if via.fraction_bits > result.fraction_bits and narrows:
            yield through(name, via.fraction_bits + 1, via.min_exponent)
    if result.fraction_bits < 7:
        yield through("bf16", 8, F32.min_exponent)
    yield through("full precision, then to a subnormal", result.fraction_bits + 1, -2000)
    if result.bits <= 16 and result.min_exponent > F32.min_exponent:
        yield through("a float32 that is scaled to be subnormal too", 24, result.min_exponent)
    if op.kind == "mulAdd":
        yield _step("double-rounding", "rounds the product first", FIRST_ROUNDING, unfused=True)


def _lost_bits(op: Op) -> Iterator[Step]:
    if isinstance(op.result, IntFormat) or op.result.bits > 16:
        return
    for rule, fate in (("dropped", "drops"), ("ored", "ORs in"), ("avoided", "never makes")):
        yield _step("carry-lost", f"{fate} the carry into the exponent", ROUNDING, carry=rule)
    precision = op.result.fraction_bits + 1
    widest = 24 if op.source == F32 else 33
    for field, words, counts in (
        ("guard_bits", "below the last place", range(1, widest - precision + 1)),
        ("kept_bits", "from the top", range(precision + 1, widest)),
    ):
        for count in counts:
            phrase, tiny = (
                f"looks at only {count} bit{'s' * (count > 1)} {words}",
                {f"subnormal_{field}": count},
            )
            only_tiny = f"{phrase} where the result is subnormal"
            yield _step("sticky-bits-lost", only_tiny, ROUNDING, 2, **tiny)
            yield _step("sticky-bits-lost", phrase, ROUNDING, 4, **tiny, **{field: count})


def _range(op: Op, claim: Rules) -> Iterator[Step]:
    fmt = op.result
    if isinstance(fmt, IntFormat) or fmt.bits > 16:
        return
    for rule in ("exact", "rounded", "unbounded"):
        phrase = "flushes subnormal results to zero"
        yield _step("flushes-subnormal-results", phrase, RANGE, 2, flush_results=rule)
    yield _step("keeps-subnormals", "keeps subnormals", RANGE, flush_results="never")
    yield threshold_step("zero_below", magnitude_key(fmt, 1))

    largest = magnitude_key(fmt, fmt.max_finite)
    phrase = f"overflows above {_spell(largest)}"
    yield _step("early-overflow", phrase, RANGE, 2, infinite_from=largest + 1)
    saturates = "gives the largest finite value on overflow"
    yield _step("saturates", saturates, RANGE, overflow="saturate")
    for infinity, words in (("saturate", "the largest finite value"), ("keep", "no finite value")):
        cause = "saturates" if infinity == "saturate" else "does-not-saturate"
        yield _step(cause, f"gives {words} for infinity", RANGE, 2, infinity=infinity)
    if claim.overflow == "saturate":
        yield _step("does-not-saturate", "overflows", RANGE, overflow="by-rounding")
    yield _step("infinity-becomes-nan", "gives NaN for infinity", RANGE, 2, infinity="nan")
    yield _step(
        "underflow-wraps", "lets the exponent wrap on underflow", RANGE, underflow_wraps=True
    )
    if isinstance(op.source, FloatFormat):
        blind: dict[str, Any] = {"reading": "subnormal-and-zero", "underflow_wraps": True}
        phrase = "lets the exponent wrap on underflow and for zero"
        yield _step("underflow-wraps", phrase, RANGE, **blind)
    beyond = (fmt.max_exponent + 2 + F64.bias) << F64.fraction_bits
    phrase = "lets the first binade of overflow run on into the NaN patterns"
    yield _step("overflow-gives-nan", phrase, RANGE, overflow="spills", infinite_from=beyond)
    for rule, cause, phrase in (
        ("runs-on", "overflow-gives-nan", "lets overflow run on into the NaN patterns"),
        ("keeps-fraction", "overflow-gives-nan", "clamps only the exponent on overflow"),
        ("wraps", "overflow-wraps", "lets the exponent wrap around on overflow"),
        ("spills", "overflow-wraps", "lets the exponent run into the sign on overflow"),
    ):
        yield _step(cause, phrase, RANGE, overflow=rule)


def _reading(op: Op) -> Iterator[Step]:
    if isinstance(op.source, IntFormat):
        return
    flushes = "reads subnormal operands as zero"
    yield _step("flushes-subnormal-inputs", flushes, READ, 2, flush_inputs=True)
    if op.kind in COMPARISONS:
        return
    phrase = "reads infinity and NaN as large numbers"
    yield _step("specials-misread", phrase, READ, 2, top_is_finite=True)
    if op.source.bits > 16:
        return
    for reading, phrase in (
        ("subnormal", "subnormals as if they were normal"),
        ("subnormal-and-zero", "subnormals and zero as if they were normal"),
        ("hidden-bit", "subnormals with a hidden bit"),
        ("unscaled", "subnormals as float32's subnormals"),
        ("halved", "subnormals at half their value"),
        ("doubled", "subnormals at twice their value"),
    ):
        yield _step("subnormal-misread", f"reads {phrase}", READ, reading=reading)


def _zeros(op: Op) -> Iterator[Step]:
    if isinstance(op.result, IntFormat):
        return
    if op.result.specials == "fnuz":
        for rule, phrase in (("nan-underflows", "a negative underflow"), ("nan", "any -0")):
            words = f"writes the NaN code for {phrase}"
            yield _step("negative-zero-is-nan", words, WRITE, 1, zero_sign=rule)
        return
    for rule, phrase in (
        ("inputs", "reads -0 as +0"),
        ("results", "gives +0 for every zero"),
        ("underflows", "gives +0 for a negative underflow"),
        ("vanished", "gives +0 for -0 and for far negative underflow"),
    ):
        yield _step(
            "zero-sign-lost", phrase, READ if rule == "inputs" else WRITE, 1, zero_sign=rule
        )


def _nans(op: Op) -> Iterator[Step]:
    source, result = op.source, op.result
    if isinstance(source, IntFormat) or isinstance(result, IntFormat):
        return
    for seen in dict.fromkeys([result.fraction_bits, 0, 1, 20, F32.fraction_bits]):
        if seen < source.fraction_bits:
            which = f"a NaN whose top {seen} payload bits are zero" if seen else "every NaN"
            changes: dict[str, Any] = {"nan_becomes": "infinity", "nan_seen_bits": seen}
            yield _step("nan-becomes-infinity", f"turns {which} into infinity", WRITE, 2, **changes)
    if source.fraction_bits > result.fraction_bits:
        changes = {"nan_becomes": "low-bits", "nan_seen_bits": source.fraction_bits}
        phrase = "turns a NaN whose low payload bits are zero into infinity"
        yield _step("nan-becomes-infinity", phrase, WRITE, 2, **changes)
    for rule, cause, phrase in (
        ("rounded", "nan-becomes-infinity", "rounds a small NaN payload away, leaving infinity"),
        ("carried", "nan-becomes-infinity", "rounds a NaN like a number, to infinity or zero"),
        ("spilled", "nan-becomes-infinity", "rounds a NaN like a number, to infinity or -0"),
        ("largest", "nan-becomes-number", "turns NaN into the largest finite value"),
        ("highest", "nan-becomes-number", "turns NaN into the highest finite value"),
        ("lowest", "nan-becomes-number", "turns NaN into the lowest finite value"),
        ("fmax-fmin", "nan-becomes-number", "clamps NaN to an end of the range"),
        ("fmin-fmax", "nan-becomes-number", "clamps NaN to an end of the range"),
        ("zero", "nan-becomes-number", "turns NaN into zero"),
    ):
        yield _step(cause, phrase, WRITE, 2, nan_becomes=rule)


def _ordering(op: Op) -> Iterator[Step]:
    if op.is_minmax:
        for name, orders in MINMAX.items():
            for unordered, tie in orders:
                changes = {"unordered": unordered, "tie": tie}
                yield _step("other-minmax", f"follows `{name}`", WRITE, 1, **changes)
    if op.kind in COMPARISONS:
        for rule, answer in (("unordered-false", "false"), ("unordered-true", "true")):
            phrase = f"is {answer} when an operand is NaN"
            yield _step(f"unordered-is-{answer}", phrase, WRITE, comparing=rule)
        yield _step("compares-bits", "tells -0 from +0", WRITE, 1, comparing="zeros-differ")
    if op.kind in (*COMPARISONS, "min", "max", "nonzero"):
        for rule, phrase in (
            ("sign-magnitude", "bit patterns"),
            ("nan-as-number", "NaNs as large numbers"),
            ("unsigned", "bit patterns as unsigned integers"),
            ("signed", "bit patterns as signed integers"),
        ):
            support = 1 if op.kind == "nonzero" else 4
            yield _step("compares-bits", f"compares {phrase}", WRITE, support, comparing=rule)


def _division(op: Op) -> Iterator[Step]:
    assert isinstance(op.source, IntFormat)
    bits = op.source.bits
    for rule, phrase in (("zero", "0"), ("less", "n - 1"), ("half", "n / 2")):
        yield _step("divisor-one", f"takes {phrase} for n / 1", READ, by_one=rule)
    if op.source.signed:
        yield _step("rounds-down", "rounds the quotient down", ROUNDING, floors=True)
        for operand in ("divisor", "numerator"):
            phrase = f"negates the quotient when the {operand} is the most negative value"
            yield _step("most-negative-sign", phrase, WRITE, 1, most_negative=operand)
        phrase = "gives 0 when the divisor is the most negative value"
        yield _step("most-negative-sign", phrase, WRITE, 1, most_negative="zero")
        return
    for adding, which in (
        ("needed", f"divisors that need a {bits + 1}-bit multiplier"),
        ("searched", f"divisors that need a {bits + 1}-bit multiplier"),
        ("cautious", "divisors that take the add step"),
        ("always", "every divisor"),
    ):
        overflows = f"adds n to the high product in {bits} bits, for {which}"
        yield _step("sum-overflows", overflows, ROUNDING, sum_overflows=adding)
        wraps = f"shifts by {bits}, which this processor takes as 0, for d above 2^{bits - 1}"
        yield _step("shift-too-wide", wraps, WRITE, shift_wraps=adding)
    for rule, multiplier in (
        ("ceiling", f"ceil(2^{bits} / d)"),
        ("floor-plus-one", f"floor(2^{bits} / d) + 1"),
        ("floor", f"floor(2^{bits} / d)"),
        ("below", f"floor((2^{bits} - 1) / d)"),
        ("shifted-ceiling", f"ceil(2^({bits - 1} + ceil(log2 d)) / d)"),
        *[("wide-floor", f"floor(2^({bits} + ceil(log2 d)) / d)")] * (bits <= 32),
    ):
        phrase = f"multiplies by {multiplier} with no correction"
        yield _step("multiplier-too-short", phrase, ROUNDING, multiplier=rule)
