"""Searching for a model that gives every bit of some results.

It changes one or a few parameters at a time, while that leaves fewer results of a small sample
unexplained. Where it is stuck, it starts again nearby. Results that the best model then misses
join the sample.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Mask, is_nan
from halfcheck._operations.dot import moves, naming
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.model import Model
from halfcheck._operations.dot.moves import Moves, both, varying
from halfcheck._operations.dot.native import Machine, differ
from halfcheck._operations.dot.orders import Order
from halfcheck._operations.dot.probing import Run, probed_tree
from halfcheck._operations.dot.shape import Codes, Rows, Shape

_SAMPLE, _ADDED, _ROUNDS = 256, 32, 12
# It gives up after so much work, in simulated rows. That is a count, so that all runs agree.
_EFFORT, _EFFORT_OF_A_TRY = 2_500_000, 64

# Parameters that are told only if they matter, and their fields.
_MINOR = {"subnormals": "flushes"} | {
    name.replace("_", "-"): name for name in ("result_rounding", "overflow", "zero", "exponents")
}


class _Found(NamedTuple):
    misses: int
    model: Model


def _is_everyday(shape: Shape, rows: Rows, got: Codes) -> Mask:
    size, one, binade = got % shape.result.sign_bit, shape.result.one, shape.result.hidden_bit
    return (size >= one - 4 * binade) & (size < one + 14 * binade) & ~shape.has_subnormals(rows)


class Fit:
    def __init__(self, cases: Cases, run: Run, rows: Rows, got: Codes) -> None:
        """The last rows must be random ones. It starts with those far from any edge."""
        self._shape, self._rows, self._got = cases.shape, rows, got
        first = np.argsort(_is_everyday(cases.shape, rows, got), kind="stable")[-_SAMPLE:]
        self._sample, self._effort = (rows[first], got[first]), 0
        tree = probed_tree(cases, run)
        self._probed = naming.orders_of(tree, cases.has_c) if tree else []
        self._usual = naming.usual_orders(cases.shape.length, cases.has_c)
        self._chains = [o for o in self._usual if not (o.lanes or o.chunk or o.order)]
        likely = moves.in_orders(self._probed or self._chains)
        self._single = [likely, *moves.SINGLE]
        if not tree:
            self._single.append(moves.in_like_orders(self._usual))
        self._joint = [
            *moves.JOINT,
            both(likely, varying("products")),
            moves.in_orders(self._usual),
        ]

    def add(self, rows: Rows, got: Codes) -> None:
        """Take in more results to explain."""
        self._rows, self._got = np.vstack([self._rows, rows]), np.hstack([self._got, got])

    def model(self) -> Model | None:
        """Return the plainest model that is found."""
        nans = np.unique(self._got[is_nan(self._shape.result, self._got)])
        nan = int(nans[0]) if len(nans) == 1 else 0
        exact = varying("result_rounding", "zero")(Model(Order(order="exact"), nan=nan))
        if found := next(filter(self._fits_all, exact), None):
            return found
        model = Model((self._probed or self._chains)[0], nan=nan)
        for _ in range(_ROUNDS):
            misses, model = self._search(model)
            if misses:
                return None
            if not len(
                missed := np.flatnonzero(self._missed(model, self._rows, self._got))[-_ADDED:]
            ):
                return self._plainest(model)
            rows, got = self._sample
            self._sample = (
                np.vstack([rows, self._rows[missed]]),
                np.hstack([got, self._got[missed]]),
            )
        return None

    def parameters(self, model: Model) -> dict[str, str]:
        """Without those that no result depends on."""
        idle = {
            key for key, name in _MINOR.items() if all(map(self._fits_all, varying(name)(model)))
        }
        if not is_nan(self._shape.result, self._got).any():
            idle.add("nan")
        return {
            key: value for key, value in model.parameters(self._shape).items() if key not in idle
        }

    def _missed(self, model: Model, rows: Rows, got: Codes) -> Mask:
        return differ(self._shape, got, Machine(model, self._shape).results(rows), not model.nan)

    def _fits_all(self, model: Model) -> bool:
        return moves.is_sound(model) and not any(
            Machine(model, self._shape).misses(rows, got, 0)[0]
            for rows, got in (self._sample, (self._rows, self._got))
        )

    def _taken_up(self, model: Model) -> _Found:
        """Its misses go first in the sample, so that a model that fixes none is soon dropped."""
        missed = self._missed(model, *self._sample)
        order = np.argsort(~missed, kind="stable")
        self._sample = self._sample[0][order], self._sample[1][order]
        self._effort += len(order) + _EFFORT_OF_A_TRY
        return _Found(int(missed.sum()), model)

    def _best_of(self, found: _Found, others: Iterable[Model]) -> _Found:
        for other in filter(moves.is_sound, others):
            if not found.misses or self._effort > _EFFORT:
                break
            misses, rows = Machine(other, self._shape).misses(*self._sample, found.misses - 1)
            self._effort += rows + _EFFORT_OF_A_TRY
            if misses < found.misses:
                found = self._taken_up(other)
        return found

    def _descend(self, model: Model, ways: list[Moves]) -> _Found:
        found, before = self._taken_up(model), None
        while found != before:
            before = found
            for way in ways:
                found = self._best_of(found, way(found.model))
        return found

    def _search(self, model: Model) -> _Found:
        best, before = self._descend(model, self._single), None
        if best.misses:  # the first step that helps may have led astray
            best = min(best, self._descend(model, moves.JOINT[:2]), key=lambda found: found.misses)
        while best != before:
            before = best
            for other in self._restarts(best):
                if (best := other if other.misses < best.misses else best) != before:
                    break
        return best

    def _restarts(self, stuck: _Found) -> Iterator[_Found]:
        """From one step away, which is not taken back until the rest has settled."""
        model, plain = stuck.model, list(moves.plainer(stuck.model))
        fresh = [
            both(moves.in_orders(self._probed + self._chains), varying("rounding")),
            *self._single,
        ]
        trials = [
            (model, moves.JOINT),
            *((start, fresh) for start in plain),
            (model, self._joint),
            *((start, self._single[:1] + self._single[2:]) for start in moves.formats(plain[0])),
            *((start, moves.SINGLE) for start in moves.in_orders(self._chains)(plain[-1])),
            *((start, self._joint + self._single) for start in plain),
        ]
        for start, ways in trials:
            if stuck.misses and self._effort <= _EFFORT and moves.is_sound(start):
                yield self._descend(self._descend(start, ways).model, self._single)

    def _plainest(self, model: Model) -> Model:
        def plainest_of(others: Iterable[Model]) -> Model:
            return next((each for each in others if each == model or self._fits_all(each)), model)

        orders = self._probed if model.order in self._probed else [*self._chains, model.order]
        reordered = both(moves.in_orders(orders), varying("products", "zero"))
        for way in [reordered, varying("join_format", "c_format"), *moves.SINGLE] * 2:
            model = plainest_of(way(model))
        return model
