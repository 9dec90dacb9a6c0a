"""Operations, as data: a name, what it computes, and the formats of its operands and result."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache

from halfcheck._errors import HalfcheckError
from halfcheck._formats import BOOL, F16, F32, F64, INTEGERS, NARROW, FloatFormat, Format, IntFormat

ARITHMETIC = {"add": 2, "sub": 2, "mul": 2, "div": 2, "sqrt": 1, "mulAdd": 3}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
CLASSIFIERS = ("isnan", "isinf", "isfinite")
SHIM_TABLES = ("shim_integers", "shim_limits", "shim_traits", "shim_tuple")


@dataclass(frozen=True)
class Op:
    name: str
    kind: str
    source: Format
    arity: int
    result: Format

    @property
    def is_division(self) -> bool:
        return self.kind in ("quotient", "remainder")

    @property
    def is_table(self) -> bool:
        """Whether this is a table of named constants, not a function of operands."""
        return self.kind == "table"

    @property
    def is_minmax(self) -> bool:
        return self.kind in ("min", "max")

    @property
    def to_integer(self) -> bool:
        return self.kind == "convert" and isinstance(self.result, IntFormat)

    @property
    def input_bits(self) -> int:
        return self.arity * self.source.bits

    @property
    def operand_names(self) -> str:
        return "nd" if self.is_division else "x" if self.arity == 1 else "abc"[: self.arity]

    def sort_order(self, operands: Sequence[int]) -> tuple[int, ...]:
        """Swap between call order and the order that cases sort in: divisions go by d first."""
        return tuple(reversed(operands) if self.is_division else operands)


def _conversion(source: Format, result: Format) -> Op:
    return Op(f"{source.name}_to_{result.name}", "convert", source, 1, result)


def _float_ops(fmt: FloatFormat) -> Iterator[Op]:
    def row(kind: str, arity: int, result: Format = fmt, suffix: str = "") -> Op:
        return Op(f"{fmt.name}_{kind}{suffix}", kind, fmt, arity, result)

    yield from (_conversion(F32, fmt), _conversion(fmt, F32))
    yield Op(f"{fmt.name}_roundtrip", "convert", fmt, 1, fmt)
    others: list[Format] = [F64, *([] if fmt == F16 else [F16]), *INTEGERS]
    for other in others:
        yield from (_conversion(other, fmt), _conversion(fmt, other))
    yield _conversion(BOOL, fmt)
    yield Op(f"{fmt.name}_to_bool", "nonzero", fmt, 1, BOOL)
    yield from (row(kind, arity) for kind, arity in ARITHMETIC.items())
    yield from (row(kind, 2, suffix="_assign") for kind in ("add", "sub", "mul", "div"))
    yield from (row("neg", 1), row("abs", 1), row("min", 2), row("max", 2))
    yield from (row(kind, 2, BOOL) for kind in COMPARISONS)
    yield from (row(kind, 1, BOOL) for kind in CLASSIFIERS)
    yield Op(f"{fmt.name}_limits", "table", fmt, 0, fmt)


@cache
def catalog(own_formats: tuple[FloatFormat, ...] = ()) -> Mapping[str, Op]:
    """Every operation by name, in the order that reports list them."""
    ops = [op for fmt in (*NARROW, *own_formats) for op in _float_ops(fmt)]
    ops += [Op(f"f32_{kind}", kind, F32, 2, F32) for kind in ("min", "max")]
    for fmt in INTEGERS:
        ops.append(Op(f"{fmt.name}_div", "quotient", fmt, 2, fmt))
        ops.append(Op(f"{fmt.name}_rem", "remainder", fmt, 2, fmt))
    ops += [Op(name, "table", BOOL, 0, BOOL) for name in SHIM_TABLES]
    return {op.name: op for op in ops}


def canonical(name: str) -> str:
    """Our spelling of a name or a glob: TestFloat's ui32 and ui64 are u32 and u64."""
    return re.sub(r"(?<![A-Za-z0-9])ui(?=(32|64)(?![A-Za-z0-9])|[*?])", "u", name)


def select(patterns: Iterable[str], known: Mapping[str, Op]) -> list[Op]:
    """The operations that match any glob. A glob that matches none is the user's mistake."""
    chosen: set[str] = set()
    for pattern in patterns:
        names = [name for name in known if fnmatchcase(name, canonical(pattern))]
        if not names:
            close = get_close_matches(canonical(pattern), known, n=3)
            hint = f"Did you mean {', '.join(close)}?" if close else "See `halfcheck list`."
            raise HalfcheckError(f"no operation is named {pattern!r}. {hint}")
        chosen.update(names)
    return [op for name, op in known.items() if name in chosen]


def find(name: str, known: Mapping[str, Op] | None = None) -> Op:
    """The one operation with this name."""
    ops = select([name], known or catalog())
    if len(ops) > 1:
        raise HalfcheckError(f"{name!r} matches {len(ops)} operations; name one")
    return ops[0]
