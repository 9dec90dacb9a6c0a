"""Testing the noise of code that draws its own: by position, between elements and across calls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.batch import Batch
from halfcheck._core.causes import Cause
from halfcheck._core.common_causes import POSITION_DEPENDENT
from halfcheck._core.examples import Counterexample, Example
from halfcheck._core.inputs import HANDLING
from halfcheck._core.memory import Calls
from halfcheck._core.spec import Subject
from halfcheck._core.words import first_few, numbers_in_runs
from halfcheck._operations.stochastic import distribution
from halfcheck._operations.stochastic.causes import BIASED, CORRELATED_NOISE
from halfcheck._operations.stochastic.distribution import Count
from halfcheck._operations.stochastic.draws import Draws
from halfcheck._operations.stochastic.frequencies import in_words
from halfcheck._operations.stochastic.reference import neighbours
from halfcheck._operations.stochastic.rules import StochasticRules
from halfcheck._oracle.rulebook import Rulebook

Away = NDArray[np.int8]  # It has a row for each call, with 1 where a value went away from zero.

_SHARES = Fraction(1, 2), Fraction(5, 16)  # One bit of noise is enough for the first of these.
_WITH_EVERY_TAIL = 255  # It is a whole vector of each width up to 128, and one value less.
_SHORT = 1, 3, 7, 15, 31, 63, 127
_REPEATS = {"native": 2048, "python": 400, "process": 400}
_LONG, _LONG_CALLS = 8192, 16
_NEAR = 64  # A generator for single values may have a short period, so only near draws count.
_SURPRISE = 35  # Independent noise goes beyond this at some distance less than once in 10^11 runs.
_CORRELATION = 0.1  # A weaker one does little harm.
_SHARES_NOISE = "shares its noise between"
_INPUTS_APART, _CALLS_APART = 256, 2048


def is_shared(found: Iterable[Counterexample]) -> bool:
    """Whether the draws within one call are too alike to be counted as a sample."""
    return any(each.detail.startswith(_SHARES_NOISE) for each in found)


def _most_alike(draws: Away, farthest: int) -> int:
    """Return the nearest distance at which draws depend on each other, or 0 if there is none.

    The difference of two calls has a fair sign at each position, whatever the bias there.
    """
    signs = (draws[::2] - draws[1::2]).astype(np.float64)

    def sums_of_products(rows: NDArray[np.float64]) -> NDArray[np.float64]:
        power = (np.abs(np.fft.rfft(rows, 2 * rows.shape[1])) ** 2).sum(axis=0)
        return np.fft.irfft(power)[1 : min(farthest, rows.shape[1] // 2) + 1].round()

    net, pairs = sums_of_products(signs), sums_of_products(np.abs(signs))
    is_alike = (net**2 > 2 * _SURPRISE * pairs) & (np.abs(net) > _CORRELATION * pairs)
    return int(np.argmax(is_alike)) + 1 if is_alike.any() else 0


class NoiseTests:
    def __init__(self, spec: Rulebook[Any], rules: StochasticRules, subject: Subject) -> None:
        self._op, self._rules, self._subject = spec.op, rules, subject
        self._convention, self._inputs = (
            subject.convention,
            Draws.chosen(spec, rules, subject.effort).inputs,
        )

    def run(self) -> list[Counterexample]:
        if not self._inputs or self._subject.effort.limit:
            return []
        codes = [min(self._inputs, key=lambda x: abs(self._share(x) - aim)) for aim in _SHARES]
        found: list[Counterexample] = []
        if convention := self._convention:
            length = convention.lanes or min(_WITH_EVERY_TAIL, convention.most or _WITH_EVERY_TAIL)
            tables = [self._draws(x, length, _REPEATS[convention.effort]) for x in codes]
            if any(table is None for table in tables):
                return []  # Some draws give neither neighbour, which the sweep reports.
            draws = [table for table in tables if table is not None]
            found += filter(None, [self._repeated(codes, draws) or self._by_position(codes, draws)])
            distance = _most_alike(draws[0], length)
        else:
            distance, length = 0, _LONG
        if not (distance or (convention and (convention.lanes or convention.most))):
            length = _LONG // 4 if self._subject.effort.is_slow else _LONG
            long = self._draws(codes[0], length, _LONG_CALLS)
            distance = 0 if long is None else _most_alike(long, length if convention else _NEAR)
        if distance:
            detail = f"{_SHARES_NOISE} elements that are {distance:,} apart"
            shortest = length if convention and convention.lanes else 2 * distance
            found += [
                self._found(CORRELATED_NOISE, detail, codes[0], shortest),
                *self._bias_apart(),
            ]
        return found

    def _share(self, code: int) -> Fraction:
        return neighbours(self._op, code, self._rules)[2]

    def _away(self, table: NDArray[np.uint64]) -> Away | None:
        """Make a call for each row of inputs. None means that some result is no neighbour."""
        calls = Calls.aligned(Batch(self._op.inputs, (table.ravel(),)), table.shape[1])
        if (outputs := self._subject.call(calls)) is None:
            return None
        codes, places = np.unique(table, return_inverse=True)
        around = [
            [each.bits for each in neighbours(self._op, x, self._rules)[:2]] for x in codes.tolist()
        ]
        inner, outer = np.array(around, np.uint64)[places.ravel()].T
        is_away = outputs.arrays[0] == outer
        if not (is_away | (outputs.arrays[0] == inner)).all():
            return None
        return np.asarray(is_away.reshape(table.shape), np.int8)

    def _draws(self, code: int, length: int, calls: int) -> Away | None:
        return self._away(np.full((calls, length), code, np.uint64))

    def _found(self, cause: Cause, detail: str, code: int, length: int) -> Counterexample:
        call = Batch(self._op.inputs, (np.full(length, code, np.uint64),))
        example = replace(Example().in_call(self._op, call, None), error=0)
        return Counterexample(cause.name, detail, example, input_set=HANDLING)

    def _repeated(self, codes: Sequence[int], draws: Sequence[Away]) -> Counterexample | None:
        if not (all((each == each[0]).all() for each in draws) and np.ptp(draws[0][0])):
            return None
        detail = "uses the same noise in every call, so an element always rounds the same way"
        return self._found(CORRELATED_NOISE, detail, codes[0], draws[0].shape[1])

    def _count(self, code: int, away: int, tried: int) -> Count:
        inner, outer, share = neighbours(self._op, code, self._rules)
        return Count(code, share, inner.bits, outer.bits, away, tried, False)

    def _odd_positions(self, code: int, draws: Away | None, usual: float) -> dict[int, Count]:
        """Find those that are biased, and unlike most. A bias of all is counted elsewhere."""
        if draws is None:
            return {}
        counts = (self._count(code, away, len(draws)) for away in draws.sum(axis=0).tolist())
        like_most = Fraction(min(max(usual, 1 / 64), 63 / 64))
        return {
            index: each
            for index, each in enumerate(counts)
            if distribution.is_biased(each, self._rules)
            and distribution.is_biased(each._replace(share=like_most), self._rules)
        }

    def _by_position(self, codes: Sequence[int], draws: Sequence[Away]) -> Counterexample | None:
        assert self._convention
        for code, table in zip(codes, draws, strict=True):
            (repeats, longest), usual = table.shape, float(np.median(table.mean(axis=0)))
            in_longest = self._odd_positions(code, table, usual)
            # Very short arrays may have a path of their own. Others are tried only for a witness.
            lengths = [n for n in (_SHORT if in_longest else _SHORT[1:2]) if n < longest]
            for length in [*([] if self._convention.lanes else lengths), longest]:
                odd = in_longest
                if length < longest:
                    odd = self._odd_positions(code, self._draws(code, length, repeats), usual)
                if odd:
                    where = first_few(numbers_in_runs(list(in_longest or odd)), 4)
                    index, count = next(iter(odd.items()))
                    detail = (
                        f"is biased only at some positions, such as {where} in an array of "
                        f"{longest if in_longest else length}; element {index} of {length} goes "
                        f"{in_words(count)}"
                    )
                    return self._found(POSITION_DEPENDENT, detail, code, length)
        return None

    def _bias_apart(self) -> list[Counterexample]:
        """Count one draw of each input from each call, since calls have noise of their own."""
        convention = self._convention
        length = (convention and (convention.lanes or convention.most)) or _INPUTS_APART
        inputs = np.resize(np.array(self._inputs, np.uint64), min(length, _INPUTS_APART))
        places = np.add.outer(
            np.arange(_CALLS_APART),
            np.arange(length if convention and convention.lanes else len(inputs)),
        ) % len(inputs)
        if (away := self._away(inputs[places])) is None:
            return []
        totals = np.bincount(places[:, : len(inputs)].ravel(), away[:, : len(inputs)].ravel())
        pairs = zip(inputs.tolist(), totals.astype(int).tolist(), strict=True)
        counts = (self._count(code, total, _CALLS_APART) for code, total in pairs)
        if not (biased := [each for each in counts if distribution.is_biased(each, self._rules)]):
            return []
        worst = max(biased, key=lambda each: abs(each.bias))
        detail = f"rounds {self._op.source.hex(worst.input)} {in_words(worst)}"
        return [
            self._found(
                BIASED, detail, worst.input, length if convention and convention.lanes else 1
            )
        ]
