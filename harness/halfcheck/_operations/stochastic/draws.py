"""The inputs that are run many times, to see how often each is rounded away from zero."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.batch import Batch
from halfcheck._core.inputs import Effort, InputSet, share_of
from halfcheck._core.ops import Op
from halfcheck._core.random import random_at
from halfcheck._operations.stochastic import distribution
from halfcheck._operations.stochastic.cases import one_in_each_binade, probes
from halfcheck._operations.stochastic.rules import StochasticRules
from halfcheck._oracle.rulebook import Rulebook

FREQUENCIES = "frequencies"
_CALLS = {"quick": 1 << 22, "standard": 1 << 24, "full": 1 << 26, "exhaustive": 1 << 26}
_FEWEST_INPUTS, _MOST_INPUTS = 48, 1024


@dataclass(frozen=True)
class Draws(InputSet):
    """Each input, with every value of r or with many. A case's id is the index of its input."""

    op: Op
    rules: StochasticRules
    seed: int
    inputs: tuple[int, ...]
    start: int = 0  # This is the index of the first input, in the set that this is a piece of.

    @classmethod
    def chosen(cls, spec: Rulebook[Any], rules: StochasticRules, effort: Effort) -> "Draws":
        op, draws = spec.op, distribution.draws_of(rules)
        most = _CALLS[effort.depth] // (8 if effort.is_slow else 1) // draws
        most = min(max(most, _FEWEST_INPUTS), _MOST_INPUTS)
        binades = one_in_each_binade(op)
        binades = binades[:: len(binades) * draws // _CALLS["full"] + 1]
        telling = probes(op, rules.random_bits, effort.seed, most)
        codes = np.concatenate([binades, telling, spec.listed(effort.seed).cases[0, ::61]])
        claimed = dict.fromkeys(codes[spec.claimed(codes[None])].tolist())
        inputs = (code for code in claimed if distribution.has_a_choice(op, code, rules))
        return cls(FREQUENCIES, op, rules, effort.seed, tuple(islice(inputs, most + len(binades))))

    @property
    def size(self) -> int:
        return len(self.inputs) * distribution.draws_of(self.rules)

    def piece(self, index: int, pieces: int) -> Self:
        start, stop = share_of(len(self.inputs), index, pieces)
        return replace(self, inputs=self.inputs[start:stop], start=self.start + start)

    def batch(self) -> Batch:
        draws, bits = distribution.draws_of(self.rules), self.rules.random_bits
        numbers = np.arange(self.start * draws, self.start * draws + self.size, dtype=np.uint64)
        rows: list[Words] = [np.repeat(np.array(self.inputs, np.uint64), draws)]
        if distribution.is_exact(self.rules):
            rows.append(numbers % draws)
        elif bits:
            rows.append(random_at(self.seed, numbers + (22 << 40)) & (1 << bits) - 1)
        return Batch.of_words(self.op.inputs, np.stack(rows), numbers // draws)
