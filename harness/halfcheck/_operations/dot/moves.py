"""The models that lie near another. Each list has the plainest first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, combinations, product
from typing import Any

from halfcheck._core.encoding import Rounding
from halfcheck._operations.dot.model import (
    ACCUMULATORS,
    ALIGNED_BITS,
    FLUSHED,
    ROUNDINGS,
    SUM_BITS,
    Exponents,
    Model,
    Overflow,
    Zero,
)
from halfcheck._operations.dot.orders import Order

Moves = Callable[[Model], Iterable[Model]]

_CHOICES: dict[str, tuple[Any, ...]] = {
    "products": ("exact", "rounded", "f32", "f16", "bf16"),
    "rounding": ROUNDINGS,
    "sum_via": ("", "f32"),
    "aligned_bits": (0, *ALIGNED_BITS),
    "aligned_rounding": tuple(dict.fromkeys([Rounding.TOWARD_ZERO, *ROUNDINGS])),
    "aligned_floor": (0, *range(-150, -120), *range(-30, -10)),  # near the subnormal sums
    "exponents": tuple(Exponents),
    **dict.fromkeys(("join_format", "before_c", "c_format"), ("", *ACCUMULATORS)),
    "result_rounding": ROUNDINGS,
    "overflow": tuple(Overflow),
    "zero": tuple(Zero),
    "flushes": tuple(
        frozenset(some) for n in (0, 5, 1, 2, 3, 4) for some in combinations(FLUSHED, n)
    ),
}


def varying(*names: str) -> Moves:
    def moves(model: Model) -> Iterator[Model]:
        for values in product(*(_CHOICES[name] for name in names)):
            yield replace(model, **dict(zip(names, values, strict=True)))

    return moves


def both(first: Moves, second: Moves) -> Moves:
    return lambda model: chain.from_iterable(map(second, first(model)))


def in_orders(orders: list[Order]) -> Moves:
    return lambda model: (replace(model, order=order) for order in orders)


def in_like_orders(orders: list[Order]) -> Moves:
    """Those that differ from the model's in the block, the place of c or the chains alone."""

    def aspects(order: Order) -> tuple[object, ...]:
        return order.block, order.c, (order.lanes, order.chunk, order.join, order.order)

    known = [(order, aspects(order)) for order in orders]

    def moves(model: Model) -> Iterator[Model]:
        own = aspects(model.order)
        for order, other in known:
            if sum(x != y for x, y in zip(own, other, strict=True)) == 1:
                yield replace(model, order=order)

    return moves


def formats(model: Model) -> Iterator[Model]:
    return (replace(model, accumulator=name, sum_bits=0) for name in ACCUMULATORS)


def sums(model: Model) -> Iterator[Model]:
    yield from formats(model)
    yield from (model.with_sum(bits) for bits in SUM_BITS)
    yield from (replace(model, accumulator="f16", sum_bits=bits) for bits in range(2, 11))


def alignments(model: Model) -> Iterator[Model]:
    """The sum's bits and the aligned ones lie close, and hide each other."""
    for bits in range(6, 25):
        yield replace(model.with_sum(bits), aligned_bits=bits - 1)


def plainer(model: Model) -> Iterator[Model]:
    """Without whatever a search may have taken up to make up for a wrong guess elsewhere."""
    usual = Model(
        model.order, accumulator=model.accumulator, sum_bits=model.sum_bits, nan=model.nan
    )
    kept = replace(usual, products=model.products, flushes=model.flushes, zero=model.zero)
    for each in dict.fromkeys([kept, kept.with_sum(24)]):
        for aligned in dict.fromkeys([model.aligned_bits, 0]):
            yield replace(each, aligned_bits=aligned, rounding=model.rounding)


SINGLE: list[Moves] = [sums, *map(varying, _CHOICES)]
JOINT: list[Moves] = [
    varying("rounding", "zero", "overflow"),
    varying("flushes", "overflow", "exponents"),
    varying("rounding", "aligned_rounding", "exponents"),
    varying("join_format", "before_c", "c_format"),
    varying("rounding", "result_rounding", "c_format"),
    varying("flushes", "zero", "products"),
    both(formats, varying("products", "sum_via", "join_format")),
    both(formats, varying("rounding", "overflow")),
    both(sums, varying("rounding")),
    both(alignments, varying("rounding")),
    varying("aligned_bits", "aligned_rounding"),
]


def is_sound(model: Model) -> bool:
    if (model.sum_via and model.bits >= 24) or (model.aligned_floor and not model.aligned_bits):
        return False
    return model.bits < 53 or model.rounding == Rounding.NEAREST_EVEN
