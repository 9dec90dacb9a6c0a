"""Building and loading the oracle's C, and filling its structs."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from cffi import FFI

from halfcheck._build.libraries import load
from halfcheck._build.processor import has_feature
from halfcheck._formats import Format, IntFormat
from halfcheck._ops import Op
from halfcheck._rules import Rules

SOURCES = Path(__file__).parent / "c"

ffi: Any = FFI()
ffi.cdef((SOURCES / "types.h").read_text() + (SOURCES / "oracle.h").read_text())
_constants = ffi.dlopen(None)

# Rules fields that share another field's words.
_WORDS = {"subnormal_rounding": "rounding", "sum_overflows": "adding", "shift_wraps": "adding"}


def constant(*words: str) -> int:
    return int(getattr(_constants, "_".join(words).replace("-", "_").upper()))


@cache
def core() -> Any:
    return _load("oracle.c", vectorised=False)


@cache
def rows() -> Any:
    return _load("rows.c", vectorised=True)


def _load(name: str, vectorised: bool) -> Any:
    flags = ["-O2"]
    if vectorised:
        sets = [f"-m{feature}" for feature in ("avx2", "f16c") if has_feature(feature)]
        flags = ["-O3", "-fno-trapping-math", *sets]
    return load(ffi, SOURCES / name, [*flags, "-ffp-contract=off"], sorted(SOURCES.iterdir()))


def _format_fields(fmt: Format) -> list[int]:
    if isinstance(fmt, IntFormat):
        return [constant("signed" if fmt.signed else "unsigned", "integer"), fmt.bits]
    specials = constant("specials", fmt.specials)
    return [specials, fmt.bits, fmt.fraction_bits, fmt.bias, fmt.max_finite]


@cache
def c_operation(op: Op) -> Any:
    formats = _format_fields(op.source), _format_fields(op.result)
    return ffi.new("Operation *", [constant("op", op.kind), op.arity, *formats])


@lru_cache(maxsize=4096)
def c_rules(rules: Rules) -> Any:
    fields = {
        name: _word(name, value) if isinstance(value, str) else value
        for name, value in zip(Rules._fields, rules, strict=True)
    }
    return ffi.new("Rules *", fields)


@cache
def _word(field: str, word: str) -> int:
    return constant(_WORDS.get(field, field), word)
