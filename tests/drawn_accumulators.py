"""Accumulators with drawn parameters."""

from dataclasses import replace

from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import FORMATS
from halfcheck._operations.dot.model import FLUSHED, ROUNDINGS, Exponents, Model, Overflow, Zero
from halfcheck._operations.dot.orders import JOINS, Builder, Order
from halfcheck._operations.dot.shape import Shape


def _shape(draw, operands):
    length = draw.choice([16, 32, 64, 64, 64, 67, 128])
    result = draw.choice(["f32", "f32", "f32", "f16", "bf16"])
    return Shape(length, FORMATS[draw.choice(operands)], FORMATS[result])


def _edges(draw, model):
    flushes = draw.choice([(), (), (), FLUSHED, ("operands",), ("sums", "joins", "result")])
    overflow, zero = (draw.choice([*[next(iter(kind))] * 3, *kind]) for kind in (Overflow, Zero))
    return replace(model, flushes=frozenset(flushes), overflow=overflow, zero=zero)


def tensor_core(draw):
    shape = _shape(draw, ["f16", "f16", "bf16", "e4m3fn", "e5m2"])
    aligned = draw.randint(10, 30)
    model = Model(
        Order(draw.choice([2, 4, 8, 16, 16, 32]), c=draw.choice(["first", "first", "last"])),
        aligned_bits=draw.choice([aligned] * 5 + [0]),
        aligned_rounding=draw.choice([Rounding.TOWARD_ZERO] * 4 + list(ROUNDINGS[:5])),
        exponents=draw.choice([Exponents.OPERANDS, *Exponents]),
        rounding=draw.choice([Rounding.TOWARD_ZERO, Rounding.NEAREST_EVEN] * 3 + list(ROUNDINGS)),
    )
    return shape, _edges(draw, model.with_sum(draw.choice([24, min(aligned + 1, 24)])))


def _any_tree(draw, length):
    builder, terms = Builder(length), list(range(length + 1))
    while len(terms) > 1:
        draw.shuffle(terms)
        terms.append(builder.add([terms.pop(), terms.pop()]))
    return Order(2, order=builder.tree().spelled())


def processor(draw):
    shape = _shape(draw, ["f16", "f16", "bf16", "f32", "e5m2"])
    shape = shape._replace(result=FORMATS["f32"]) if shape.operand.bits == 32 else shape
    c, join = draw.choice(["first", "last"]), draw.choice(JOINS)
    orders = [
        Order(c=c),
        Order(lanes=draw.choice([2, 4, 8, 16]), join=join, c=c),
        Order(chunk=draw.choice([4, 8]), join=join, c=c),
        Order(order="pairwise", c=c),
        _any_tree(draw, shape.length),
    ]
    accumulator = draw.choice(["f32", "f32", "f32", "f16", "bf16", "f64"])
    is_narrow = accumulator.endswith("16")
    model = Model(
        draw.choice(orders),
        products=draw.choice(["exact", "rounded"] * 2 + ["f32", "f16"]),
        accumulator=accumulator,
        sum_via=draw.choice(["", "f32"]) * is_narrow,
        join_format=draw.choice(["", "", "f32"]) * is_narrow,
    )
    return shape, _edges(draw, model)
