"""What each depth means for an operation."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases import editions
from halfcheck._cases.parts import Part
from halfcheck._cases.random import ascending
from halfcheck._core.arrays import Cases, Mask, unpack
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._oracle import Job

Depth = Literal["quick", "standard", "full", "exhaustive"]
EVERY_INPUT = "every input"


@dataclass(frozen=True)
class EdgeCases:
    """The cases of `--depth quick`, ascending. Every diagnosis is inferred from these."""

    cases: Cases
    editions: NDArray[np.uint8]
    swept: Mask  # whether a sweep that takes in its first operand repeats the case

    @classmethod
    def of(cls, cases: Cases) -> "EdgeCases":
        count = cases.shape[1]
        return cls(cases, np.full(count, editions.FIRST, np.uint8), np.ones(count, np.bool_))

    @classmethod
    def merged(cls, groups: list[tuple[Cases, int, bool]]) -> "EdgeCases":
        """Each group has its edition and whether it is swept. A case stays in its first group."""
        cases = np.concatenate([group[0] for group in groups], axis=1)
        sizes, kept = [group[0].shape[1] for group in groups], ascending(cases)
        edition, swept = (np.repeat([group[i] for group in groups], sizes)[kept] for i in (1, 2))
        return cls(np.ascontiguousarray(cases[:, kept]), edition.astype(np.uint8), swept)


@dataclass(frozen=True)
class Plan:
    """The cases to check beyond the edge cases."""

    parts: tuple[Part, ...]
    description: str
    exhaustive: bool = False
    is_scouted: bool = False  # some of its cases are run first, for the diagnosis

    def cases_id(self, edge_cases: EdgeCases, domain: Claim, seed: int) -> str:
        """Equal for equal cases of the first edition. Baselines hold it, so it never changes."""
        if self.exhaustive:
            ranges = tuple(r[0] if r and not r[1:] else r for r in (domain.n_range, domain.d_range))
            values = f" within {domain.x_range}" if domain.x_range else ""
            return f"{EVERY_INPUT} of {ranges}{values}" if any(ranges) else EVERY_INPUT + values
        parts = ", ".join(part.identity for part in self.parts)
        if len(self.parts) == 1:
            parts += ","
        plan = f"Plan(parts=({parts}), description={self.description!r}, exhaustive=False)"
        some = edge_cases.cases[
            :, np.flatnonzero(edge_cases.editions == editions.FIRST)[::97]
        ].tobytes()
        return sha256(f"({plan}, {seed}, None, {some!r})".encode()).hexdigest()[:16]

    def covers(self, job: Job, edge_cases: EdgeCases) -> Mask:
        """Which edge cases the parts will check again, and so must not be counted twice."""
        covered = np.full(edge_cases.cases.shape[1], self.exhaustive and bool(self.parts))
        for part in () if self.exhaustive else self.parts:
            covered |= part.holds(job, edge_cases.cases, edge_cases.swept)
        return covered


def plan(op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
    """Below `full`, a slow backend gets a sample in place of a long sweep."""
    if op.input_bits <= 16:
        return Plan((), EVERY_INPUT, exhaustive=True)
    if depth != "exhaustive":
        return op.family.plan(op, claim, depth, slow and depth == "standard")
    full = op.family.plan(op, claim, "full", False)
    if full.exhaustive or op.wide or not (parts := op.family.every_input(op, claim)):
        return full
    if op.family.is_random(op):
        return Plan(parts, "a sample: every input, with one draw each")
    return Plan(parts, EVERY_INPUT, exhaustive=True, is_scouted=not op.held)


def sample_of(listed: str, slow: bool) -> str:
    """Begin the description of a plan. `listed` names its edge cases."""
    return f"a {'smaller sample for a slow backend' if slow else 'sample'}: {listed} and "


def every_case(op: Op) -> Cases:
    return unpack(op, np.arange(1 << op.input_bits, dtype=np.uint64))
