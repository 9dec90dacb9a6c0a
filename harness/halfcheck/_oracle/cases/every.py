"""The plan of `--depth exhaustive`: every claimed input, where there are at most 2^48."""

from math import prod

from halfcheck._core.ops import Op
from halfcheck._core.random import Strata
from halfcheck._oracle.cases.parts import Block, Part, Scatter
from halfcheck._oracle.cases.rows import PackedPairs, Spans, count_of

MOST_INPUTS = 1 << 48


def every_input(op: Op, operands: list[Spans]) -> tuple[Part, ...] | None:
    """Cover all the operands' claimed values (in sort order), or return None if too many."""
    if prod(map(count_of, operands)) > MOST_INPUTS:
        return None
    (first, *others), last = operands, operands[-1]
    rest = op.input_bits - op.sorted_inputs[0].format.bits
    if prod(map(count_of, others)) == 1 << rest and not op.has_fast_ranges:
        return tuple(Scatter(Strata(start << rest, count << rest)) for start, count in first)
    if op.arity == 1:
        return (Block(None, first),)
    if op.arity == 2:
        return tuple(Block(Strata(*span), last) for span in first)
    return (Block(PackedPairs.of(first, others[0], op.sorted_inputs[1].format.bits), last),)
