"""Which fault each result beyond the bound comes of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from halfcheck._core.arrays import Mask, Words
from halfcheck._core.common_causes import UNEXPLAINED
from halfcheck._core.words import some
from halfcheck._operations.arithmetic.causes.limits import flushes_results
from halfcheck._operations.dot import native
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.causes import (
    LOST_TERM,
    NARROW_ACCUMULATOR,
    REPEATED_TERM,
    ROUNDED_PRODUCTS,
)
from halfcheck._operations.dot.model import ACCUMULATORS, Adder, Model, Role
from halfcheck._operations.dot.native import ByBound, Machine, beyond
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


@dataclass(frozen=True)
class Excuse:
    """The bound of a sum that leaves some terms out, or adds some products twice."""

    promise: Promise
    lost: tuple[int, ...] = ()
    repeated: tuple[int, ...] = ()
    needs_subnormals: bool = False  # It holds only for cases with a subnormal operand.

    def allows(self, shape: Shape, rows: Rows, got: Codes) -> Mask:
        kept = ~np.isin(np.arange(shape.length + 1), self.lost)
        a = np.append(np.arange(shape.length), self.repeated).astype(np.intp)
        changed = keeping(rows, kept[None]).take(np.hstack([a, a + shape.length, -1]), 1)
        allowed = ~beyond(shape._replace(length=len(a)), self.promise, changed, got)
        return allowed & shape.has_subnormals(rows) if self.needs_subnormals else allowed


@dataclass(frozen=True)
class Hypothesis:
    """A fault, and which of the wrong results that no earlier one explains it does explain.

    It is data, since workers get it. With none of its last three fields, it explains them all.
    """

    cause: str
    phrase: str = ""
    outcome: ByBound | None = None  # It explains the results with this outcome.
    fixed: Model | None = None  # It explains those that this model, without the fault, gets right.
    excuse: Excuse | None = None  # It explains those that this wider bound allows.

    def explains(self, shape: Shape, promise: Promise, rows: Rows, got: Codes) -> Mask:
        if self.outcome is not None:
            return np.asarray(native.judge(shape, promise, rows, got)["outcome"] == self.outcome)
        if self.fixed:
            return ~beyond(shape, promise, rows, Machine(self.fixed, shape).results(rows))
        return self.excuse.allows(shape, rows, got) if self.excuse else np.ones(len(got), np.bool_)


# These come after all others.
BY_OUTCOME = (
    Hypothesis(SPURIOUS_NAN.name, "gives NaN for a finite sum", ByBound.NAN),
    Hypothesis(SPURIOUS_INFINITY.name, "gives infinity for a finite sum", ByBound.INFINITE),
    Hypothesis(WRONG_SPECIAL_VALUE.name, "loses NaN or infinity", ByBound.WRONG_SPECIAL),
    Hypothesis(UNEXPLAINED.name),
)


def of_model(shape: Shape, promise: Promise, model: Model) -> Iterator[Hypothesis]:
    """The model gives every bit. Its faults are fixed in turn, and each owns what that rights."""

    for cause, phrase, flushed in (
        (flushes_inputs, _READS_ZERO, {"operands", "c"}),
        (flushes_results, _GIVES_ZERO, {"sums", "joins", "result"}),
    ):
        if model.flushes & flushed:
            model = replace(model, flushes=model.flushes - flushed)
            yield Hypothesis(cause.name, phrase, fixed=model)
    wanted, adders = Adder(*promise[:3]), model.adders(shape)
    if model.products in ACCUMULATORS and not Adder.of(ACCUMULATORS[model.products]).holds(wanted):
        phrase = f"rounds each product to {model.products}"
        yield Hypothesis(ROUNDED_PRODUCTS.name, phrase, fixed=replace(model, products="exact"))
    roles = sorted({role for role, _ in model.program(shape)} - {Role.RESULT})
    narrow = [role for role in roles if not adders[role].holds(wanted)]
    if narrow or model.aligned_bits:
        role = narrow[0] if narrow else Role.CHAIN
        yield Hypothesis(NARROW_ACCUMULATOR.name, _narrowness(role, adders[role]))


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

    excuse = Excuse(promise, tuple(np.flatnonzero(~kept).tolist()), tuple(twice.tolist()))
    if not kept.all():
        lost = [] if kept[:-1].all() else [_products(np.flatnonzero(~kept[:-1]))]
        if not kept[-1]:
            lost.append("c")
        phrase = f"leaves out {' and '.join(lost)}"
        yield Hypothesis(LOST_TERM.name, phrase, excuse=replace(excuse, repeated=()))
    if len(twice):
        yield Hypothesis(REPEATED_TERM.name, f"adds {_products(twice)} twice", excuse=excuse)
    is_wrong &= ~excuse.allows(shape, rows, got)
    narrow = _narrowest_needed(shape, excuse, rows[is_wrong], got[is_wrong])
    is_flushed = is_lone & is_wrong & ~is_far & (size == 0) & ~terms[:, vanished].any(axis=1)
    if not narrow and is_flushed.any():
        excuse = replace(excuse, promise=flushing)
        of_operands = replace(excuse, needs_subnormals=True)
        yield Hypothesis(flushes_inputs.name, _READS_ZERO, excuse=of_operands)
        yield Hypothesis(flushes_results.name, _GIVES_ZERO, excuse=excuse)
        is_wrong &= ~excuse.allows(shape, rows, got)
        narrow = _narrowest_needed(shape, excuse, rows[is_wrong], got[is_wrong])
    if narrow:
        bits = narrow.promise.bits
        phrase = f"keeps only about {bits} significant bits of c, the sum or the result"
        yield Hypothesis(NARROW_ACCUMULATOR.name, phrase, excuse=narrow)
    elif (native.judge(shape, promise, rows, got)["outcome"][is_wrong] == ByBound.TOO_FAR).any():
        yield Hypothesis(UNEXPLAINED.name)  # Its wrong NaNs are then no fault of their own.


def _products(indices: Words) -> str:
    return f"a[i]*b[i] for i = {some(spans(indices.tolist()), 8)}"


def _narrowest_needed(shape: Shape, excuse: Excuse, rows: Rows, got: Codes) -> Excuse | None:
    """Find the widest accumulator that excuses these results, if a plain sum is among them."""
    is_plain = ~(rows[:, :-1] % shape.operand.hidden_bit).any(axis=1)
    is_plain &= rows[:, -1] % shape.result.hidden_bit == 0
    if not (is_plain & (shape.nonzero_terms(rows).sum(axis=1) > 1)).any():
        return None
    promise, half = excuse.promise, Adder.of(ACCUMULATORS["f16"])
    ranges = promise, Promise(*half[:3], *promise[3:])
    narrower = (
        replace(excuse, promise=each._replace(bits=bits))
        for bits in range(promise.bits - 1, _FEWEST_BITS - 1, -1)
        for each in ranges
        if bits <= each.bits
    )
    return next((each for each in narrower if each.allows(shape, rows, got).all()), None)
