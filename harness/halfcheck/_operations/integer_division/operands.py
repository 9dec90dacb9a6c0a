"""Recognising a function whose parameters are not the numerator and the divisor."""

from halfcheck._core.arrays import Cases, Results
from halfcheck._core.ops import Op
from halfcheck._operations.integer_division.rules import Kind

_SAMPLE = 1024


def other_operands(op: Op, call: str, cases: Cases, got: Results) -> str:
    """Return advice if the function `call` takes other parameters than (n, d)."""
    if _is_swapped(op, cases, got):
        return f"it takes the divisor first, so bind '{op.name}={call}(d, n)'"
    is_positive = (cases <= op.source.mask >> 1).all(axis=0)
    usable = is_positive & (cases[0] > 1) & (cases[1] > 2 * cases[0])
    step = int(usable.sum()) // _SAMPLE | 1
    seen = list(
        zip(*cases[:, usable][:, ::step].tolist(), got[usable][::step].tolist(), strict=True)
    )
    if not seen or op.kind != Kind.QUOTIENT:
        return ""
    for shift in range(op.source.bits, 2 * op.source.bits + 1):
        if all(result == n * d >> shift for d, n, result in seen):
            return (
                "it multiplies by its second parameter, so that is a magic number and not the "
                "divisor. Give the function that makes it, as in: --setup 'MAGIC(d)' --bind "
                f"'{op.name}={call}(n, p)'; or outside C and C++, '{op.name}={call}(n, MAGIC(d))'"
            )
    return ""


def _is_swapped(op: Op, cases: Cases, got: Results) -> bool:
    usable = (cases <= op.source.mask >> 1).all(axis=0) & (cases > 0).all(axis=0)
    d, n = cases[:, usable]
    swapped = d // n if op.kind == Kind.QUOTIENT else d % n
    return bool((d != n).any() and (got[usable] == swapped).all())
