"""Splitting a finding that has no name into the parts of the input space where it shows."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import groupby, pairwise
from typing import Any

from halfcheck._core.counts import NOT_FINITE, Cell, Observed
from halfcheck._core.findings import harm_of, witness_of
from halfcheck._core.formats import BOOL, FloatFormat, Format, IntFormat
from halfcheck._core.harm import remoteness
from halfcheck._core.ops import Op, Operand
from halfcheck._core.report import Region
from halfcheck._core.rules import Rules
from halfcheck._core.values import decimal
from halfcheck._core.words import plural
from halfcheck._oracle.examples import case_of, counted_example
from halfcheck._oracle.job import oracle_of
from halfcheck._oracle.rulebook import Rulebook

_MOST = 12  # This limits the regions, before each is joined with its mirror image.
_GAP = 4  # The codes of an 8-bit format lie this many buckets apart.
_Buckets = list[tuple[int, Cell]]


def worst_among(op: Op, cells: Iterable[Cell]) -> Cell:
    """Return the cell with the largest error. Ties go to the most ordinary input."""
    cells = list(cells)
    if not (error := max(cell.error for cell in cells)) and not oracle_of(op).lanes(op):
        return min(cells, key=lambda cell: cell.lowest)
    equals = (cell for cell in cells if cell.error == error)
    return min(equals, key=lambda c: (remoteness(op, case_of(op, c.worst)), c.worst))


def regions(spec: Rulebook[Any], rules: Rules, cells: dict[int, Cell]) -> list[Region]:
    op = spec.op
    is_line = op.arity == 1 or op.held or spec.oracle.lanes(op)
    found = _along_a_line(op, list(cells.items())) if is_line else _in_a_plane(op, cells)
    made = []
    for where, own in found:
        worst = worst_among(op, (cell for _, cell in own))
        made.append(
            Region(
                where=where,
                how=spec.how_wrong(worst.error) or _how(op.result, worst.worst, worst.error),
                count=sum(cell.cases for _, cell in own),
                harm=harm_of(worst.error),
                worst=witness_of(counted_example(spec, rules, worst.worst)),
            )
        )
    return sorted(made, key=lambda region: region.harm != "gross")


def _kind(fmt: Format, code: int) -> int:
    """Classify a code. Codes of one kind tend to take the same path through the tested code."""
    if isinstance(fmt, IntFormat):
        return ((abs(fmt.value(code)).bit_length() - 1) // 8).bit_length()
    magnitude = code & ~fmt.sign_bit
    return fmt.is_nan(code) + sum(
        magnitude > edge for edge in (0, fmt.min_normal - 1, fmt.max_finite)
    )


def _is_negative(fmt: Format, code: int) -> bool:
    return fmt.signed and bool(code & fmt.sign_bit)


def _along_a_line(op: Op, cells: _Buckets) -> Iterator[tuple[str, _Buckets]]:
    """Cut first between signs, then between kinds of result, then of harm, then at gaps."""
    operand = op.sorted_inputs[0]
    fmt = operand.format

    def kind(cell: Cell) -> int:
        is_float = isinstance(op.result, FloatFormat)
        return _kind(op.result, cell.expected) if is_float else _kind(fmt, cell.first)

    def reasons(i: int) -> tuple[int, ...]:
        (before, low), (after, high) = cells[i - 1 : i + 1]
        signs = _is_negative(fmt, low.first) != _is_negative(fmt, high.first)
        gap = (after - before) * (after - before > _GAP * (1 + 2 * bool(op.held)))
        return signs, kind(low) != kind(high), bool(low.error) != bool(high.error), gap

    cuts = sorted((i for i in range(1, len(cells)) if any(reasons(i))), key=reasons, reverse=True)
    parts = [cells[a:b] for a, b in pairwise([0, *sorted(cuts[: _MOST - 1]), len(cells)])]
    by_magnitude: dict[tuple[str, ...], list[_Buckets]] = {}
    for part in parts:
        ends = sorted(_ends(fmt, part), key=lambda code: _magnitude(fmt, code))
        key = tuple(decimal(fmt, code).lstrip("-") for code in ends)
        by_magnitude.setdefault(key, []).append(part)
    for (low, high), (part, *mirror) in by_magnitude.items():
        if mirror:
            yield _span(f"|{operand.name}|", low, high), sum(mirror, part)
        else:
            yield _span(operand.name, *(decimal(fmt, code) for code in _ends(fmt, part))), part


def _magnitude(fmt: Format, code: int) -> int:
    return abs(fmt.value(code)) if isinstance(fmt, IntFormat) else code & ~fmt.sign_bit


def _ends(fmt: Format, cells: _Buckets) -> tuple[int, int]:
    """Return the lowest and the highest value of the first operand, in cells of one sign."""
    whole = reduce(Cell.joined, (cell for _, cell in cells))
    descends = isinstance(fmt, FloatFormat) and _is_negative(fmt, whole.first)
    return (whole.last, whole.first) if descends else (whole.first, whole.last)


def _span(name: str, low: str, high: str) -> str:
    if low == high or ("NaN" in low and "NaN" in high):
        return f"{name} = {high}"
    return f"{name} from {low} to {high}"


def _in_a_plane(op: Op, cells: dict[int, Cell]) -> Iterator[tuple[str, _Buckets]]:
    """Group cells over two operands. A bucket is 5 bits of each, so b has its bucket's bounds."""
    first, second = op.sorted_inputs[:2]

    def kind(counted: tuple[int, Cell]) -> tuple[int, ...]:
        worst = counted[1].worst
        if op.result == BOOL:
            return tuple(_kind(op.source, code) for code in case_of(op, worst)[:2])
        return _kind(op.result, worst.expected), bool(counted[1].error)

    def span(operand: Operand, ends: Iterable[int]) -> str:
        magnitudes = [_magnitude(operand.format, code) for code in ends]
        low, high = (decimal(operand.format, end(magnitudes)) for end in (min, max))
        return _span(f"|{operand.name}|", low, high)

    for _, group in groupby(sorted(cells.items(), key=kind), kind):
        own = list(group)
        a = span(first, (code for _, cell in own for code in (cell.first, cell.last)))
        edges = (_codes_at(second.format, bucket % 32) for bucket, _ in own)
        yield f"{a}, {span(second, (code for pair in edges for code in pair))}", own


def _codes_at(fmt: Format, top_bits: int) -> tuple[int, int]:
    """Return the first and the last code that begin with these five bits."""
    first = top_bits << fmt.bits >> 5
    return first, first | fmt.mask >> 5


def _how(fmt: Format, worst: Observed, error: int) -> str:
    if fmt == BOOL:
        return "gives the wrong answer"
    if worst.got > fmt.mask:
        return "gives a word that is no code"
    if isinstance(fmt, IntFormat):
        return f"is off by up to {abs(fmt.value(worst.got) - fmt.value(worst.expected)):,}"
    if error & NOT_FINITE:
        got, expected = (_class_name(fmt, code) for code in (worst.got, worst.expected))
        return f"gives {got} where {expected} is expected"
    got_rank, expected_rank = (
        _magnitude(fmt, code) * (-1 if _is_negative(fmt, code) else 1)
        for code in (worst.got, worst.expected)
    )
    if not error:
        return "gives the other neighbour of the exact value, or the other zero"
    if got_rank * expected_rank < 0:
        return "gives the wrong sign"
    return f"is off by up to {plural(abs(got_rank - expected_rank), 'unit')} in the last place"


def _class_name(fmt: FloatFormat, code: int) -> str:
    is_finite = _magnitude(fmt, code) <= fmt.max_finite
    return "NaN" if fmt.is_nan(code) else "a finite value" if is_finite else "infinity"
