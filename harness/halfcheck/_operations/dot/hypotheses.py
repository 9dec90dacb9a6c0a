"""Which fault each result beyond the bound comes of."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Mask, Words
from halfcheck._core.causes import Cause
from halfcheck._core.words import some
from halfcheck._diagnosis.causes import UNEXPLAINED
from halfcheck._operations.arithmetic.causes.limits import flushes_results
from halfcheck._operations.dot import native
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.causes import (
    LOST_TERM,
    NARROW_ACCUMULATOR,
    REPEATED_TERM,
    ROUNDED_PRODUCTS,
)
from halfcheck._operations.dot.checker import beyond
from halfcheck._operations.dot.model import ACCUMULATORS, Adder, Model, Role
from halfcheck._operations.dot.native import ByBound, Machine
from halfcheck._operations.dot.orders import spans
from halfcheck._operations.dot.powers import keeping
from halfcheck._operations.dot.shape import Codes, Rows, Shape
from halfcheck._operations.elementary.causes import (
    SPURIOUS_INFINITY,
    SPURIOUS_NAN,
    WRONG_SPECIAL_VALUE,
)
from halfcheck._operations.floats.causes import flushes_inputs

_FEWEST_BITS = 6  # the bound of fewer would excuse anything
_READS_ZERO = "reads subnormal operands as zero"
_GIVES_ZERO = "flushes subnormal sums to zero"


class Hypothesis(NamedTuple):
    """Of the wrong results that no earlier hypothesis explains, it `explains` some."""

    cause: Cause
    phrase: str
    explains: Callable[[Rows, Codes], Mask]


def explains_all(rows: Rows, got: Codes) -> Mask:
    return np.ones(len(got), np.bool_)


def blame(
    hypotheses: list[Hypothesis], rows: Rows, got: Codes
) -> Iterator[tuple[Hypothesis, Mask]]:
    left = np.ones(len(got), np.bool_)
    for hypothesis in hypotheses:
        own = left.copy()
        own[left] = hypothesis.explains(rows if left.all() else rows[left], got[left])
        left &= ~own
        if own.any():
            yield hypothesis, own


def by_outcome(shape: Shape, promise: Promise) -> list[Hypothesis]:
    """They come last, and leave nothing over."""

    def giving(outcome: ByBound) -> Callable[[Rows, Codes], Mask]:
        return lambda rows, got: native.judge(shape, promise, rows, got)["outcome"] == outcome

    return [
        Hypothesis(SPURIOUS_NAN, "gives NaN for a finite sum", giving(ByBound.NAN)),
        Hypothesis(SPURIOUS_INFINITY, "gives infinity for a finite sum", giving(ByBound.INFINITE)),
        Hypothesis(WRONG_SPECIAL_VALUE, "loses NaN or infinity", giving(ByBound.WRONG_SPECIAL)),
        Hypothesis(UNEXPLAINED, "", explains_all),
    ]


def of_model(shape: Shape, promise: Promise, model: Model) -> Iterator[Hypothesis]:
    """The model gives every bit. Its faults are fixed in turn, and each owns what that rights."""

    def fixed(cause: Cause, phrase: str, other: Model) -> Hypothesis:
        machine = Machine(other, shape)
        return Hypothesis(
            cause, phrase, lambda rows, _: ~beyond(shape, promise, rows, machine.results(rows))
        )

    for cause, phrase, flushed in (
        (flushes_inputs, _READS_ZERO, {"operands", "c"}),
        (flushes_results, _GIVES_ZERO, {"sums", "joins", "result"}),
    ):
        if model.flushes & flushed:
            model = replace(model, flushes=model.flushes - flushed)
            yield fixed(cause, phrase, model)
    wanted, adders = Adder(*promise[:3]), model.adders(shape)
    if model.products in ACCUMULATORS and not Adder.of(ACCUMULATORS[model.products]).holds(wanted):
        phrase = f"rounds each product to {model.products}"
        yield fixed(ROUNDED_PRODUCTS, phrase, replace(model, products="exact"))
    roles = sorted({role for role, _ in model.program(shape)} - {Role.RESULT})
    narrow = [role for role in roles if not adders[role].holds(wanted)]
    if narrow or model.aligned_bits:
        role = narrow[0] if narrow else Role.CHAIN
        yield Hypothesis(NARROW_ACCUMULATOR, _narrowness(role, adders[role]), explains_all)


def _narrowness(role: Role, adder: Adder) -> str:
    if adder.aligned_bits:
        return (
            f"keeps {adder.aligned_bits} bits of each term below the largest exponent, and "
            f"{adder.bits} significant bits of the sum"
        )
    names = (name for name, fmt in ACCUMULATORS.items() if Adder.of(fmt)[:3] == adder[:3])
    verbs = "adds in", "joins its partial sums in", "rounds the products' sum to", "adds c in"
    return f"{verbs[role]} {next(names, f'{adder.bits} significant bits')}"


def of_results(shape: Shape, promise: Promise, rows: Rows, got: Codes) -> Iterator[Hypothesis]:
    """There is no model. Each hypothesis widens the bound by a fault that lone terms show."""
    flushing, terms = promise._replace(may_flush=True), shape.nonzero_terms(rows)
    is_lone, size = terms.sum(axis=1) == 1, got % shape.result.sign_bit
    is_wrong, is_far = (beyond(shape, each, rows, got) for each in (promise, flushing))
    vanished = terms[is_lone & is_far & (size == 0)].any(axis=0)
    kept = ~vanished | terms[is_lone & (size > 0) & (size <= shape.result.max_finite)].any(axis=0)
    is_one = np.isin(rows, (0, shape.operand.one, shape.result.sign_bit)).all(axis=1)
    gives_two = is_lone & is_one & (got == shape.result.one + shape.result.hidden_bit)
    twice = np.flatnonzero(terms[gives_two, :-1].any(axis=0))

    def excused(wider: Promise, repeated: Words = twice) -> Callable[[Rows, Codes], Mask]:
        a = np.append(np.arange(shape.length), repeated).astype(np.intp)
        longer, columns = shape._replace(length=len(a)), np.hstack([a, a + shape.length, -1])
        return lambda rows, got: (
            ~beyond(longer, wider, keeping(rows, kept[None]).take(columns, 1), got)
        )

    if not kept.all():
        lost = [] if kept[:-1].all() else [_products(np.flatnonzero(~kept[:-1]))]
        if not kept[-1]:
            lost.append("c")
        what = " and ".join(lost)
        yield Hypothesis(LOST_TERM, f"leaves out {what}", excused(promise, twice[:0]))
    if len(twice):
        yield Hypothesis(REPEATED_TERM, f"adds {_products(twice)} twice", excused(promise))
    is_wrong &= ~excused(promise)(rows, got)
    narrow = _narrowest_needed(shape, promise, rows[is_wrong], got[is_wrong], excused)
    is_flushed = is_lone & is_wrong & ~is_far & (size == 0) & ~terms[:, vanished].any(axis=1)
    if not narrow and is_flushed.any():
        may_flush = excused(flushing)
        yield Hypothesis(
            flushes_inputs, _READS_ZERO, lambda r, g: may_flush(r, g) & shape.has_subnormals(r)
        )
        yield Hypothesis(flushes_results, _GIVES_ZERO, may_flush)
        is_wrong &= ~may_flush(rows, got)
        narrow = _narrowest_needed(shape, flushing, rows[is_wrong], got[is_wrong], excused)
    if narrow:
        phrase = f"keeps only about {narrow.bits} significant bits of c, the sum or the result"
        yield Hypothesis(NARROW_ACCUMULATOR, phrase, excused(narrow))
    elif (native.judge(shape, promise, rows, got)["outcome"][is_wrong] == ByBound.TOO_FAR).any():
        yield Hypothesis(UNEXPLAINED, "", explains_all)  # and so its wrong NaNs are no fault apart


def _products(indices: Words) -> str:
    return f"a[i]*b[i] for i = {some(spans(indices.tolist()), 8)}"


def _narrowest_needed(
    shape: Shape,
    promise: Promise,
    rows: Rows,
    got: Codes,
    excused: Callable[[Promise], Callable[[Rows, Codes], Mask]],
) -> Promise | None:
    """The widest that excuses all these wrong results, if a sum of powers of two is among them."""
    is_plain = ~(rows[:, :-1] % shape.operand.hidden_bit).any(axis=1)
    is_plain &= rows[:, -1] % shape.result.hidden_bit == 0
    if not (is_plain & (shape.nonzero_terms(rows).sum(axis=1) > 1)).any():
        return None
    half = Adder.of(ACCUMULATORS["f16"])
    ranges = promise, Promise(*half[:3], *promise[3:])
    narrower = (
        each._replace(bits=bits)
        for bits in range(promise.bits - 1, _FEWEST_BITS - 1, -1)
        for each in ranges
        if bits <= each.bits
    )
    return next((each for each in narrower if excused(each)(rows, got).all()), None)
