"""Conversions and arithmetic: an exact result, rounded once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.plan import Depth as Depth
from halfcheck._cases.plan import EdgeCases as EdgeCases
from halfcheck._cases.plan import Plan as Plan
from halfcheck._cases.plan import every_case as every_case
from halfcheck._cases.random import distinct as distinct
from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.arrays import unpack as unpack
from halfcheck._core.causes import Cause, Hypothesis, Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import IEEE, LowestBinade, Nan, Rounding
from halfcheck._core.formats import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    INTEGERS,
    NARROW,
    FloatFormat,
    Format,
    has_arithmetic,
    is_narrow,
)
from halfcheck._core.numbers import Answer, Number, decode
from halfcheck._core.ops import Op, operands, result
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._operations.arithmetic import ranges, reference, spellings, thresholds
from halfcheck._operations.arithmetic.arrays import conversion
from halfcheck._operations.arithmetic.cases import boundary_cases, sampling_cuts
from halfcheck._operations.arithmetic.causes import CAUSES, laws
from halfcheck._operations.arithmetic.observe import observe_conversion
from halfcheck._operations.arithmetic.oracle import RoundingOracle
from halfcheck._operations.arithmetic.phrases import overflow_seen, rounding_seen
from halfcheck._operations.arithmetic.rules import (
    ARITHMETIC,
    BINARY,
    SIGNS,
    Kind,
    RoundingRules,
    narrowed_format,
)
from halfcheck._operations.arithmetic.tags import result_marks
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.family import FloatFamily, Shows, changes_any
from halfcheck._operations.floats.patches.patch import Patch
from halfcheck._operations.floats.patches.search import Found
from halfcheck._operations.floats.tags import Marks, operand_marks
from halfcheck._oracle.arrays import pointers
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._targets.config import Implementation

_FOLDER = Path(__file__).parent


def _departures_of_cuda(op: Op) -> list[Nan]:
    """What NVIDIA's conversions give where they do not follow their own rule for NaNs."""
    nans = []
    if (op.source, op.result) == (BF16, F32):
        nans.append(Nan.SHIFTED)
    if op.source == F64 or (op.source, op.result) == (BF16, F64):
        nans.append(Nan.X86)
    if op.result == F64 or op.result.name == "e4m3fn":
        nans.append(Nan.CUDA_CAST)
    return nans


class RoundingFamily(FloatFamily[RoundingRules]):
    name = "rounding"
    rules = RoundingRules
    oracle = RoundingOracle(Kind, RoundingRules, [_FOLDER, _FOLDER.with_name("floats")])
    causes = CAUSES
    raises_flags = has_fast_flags = True

    def ops(self, fmt: Format) -> Iterator[Op]:
        if not is_narrow(fmt):
            return

        def arithmetic(kind: str, arity: int, suffix: str = "") -> Op:
            ports = operands(fmt, arity), result(fmt)
            return Op(f"{fmt.name}_{kind}{suffix}", self, kind, *ports, "arithmetic")

        def both_ways(others: Iterable[Format], since: int) -> Iterator[Op]:
            pairs = (pair for other in others for pair in ((other, fmt), (fmt, other)))
            return (replace(conversion(*pair), since=since) for pair in pairs)

        since = editions.FIRST if has_arithmetic(fmt) else editions.ARRAYS
        yield from both_ways([F32], since)
        legs = f"{fmt.name}_to_f32", f"f32_to_{fmt.name}"
        yield replace(conversion(fmt, fmt), name=f"{fmt.name}_roundtrip", legs=legs, since=since)
        yield from both_ways([F64] if fmt == F16 else [F64, F16], since)
        yield from both_ways(
            list(takewhile(lambda other: other != fmt, NARROW))[1:], editions.ARRAYS
        )
        if not has_arithmetic(fmt):
            return
        yield from both_ways(INTEGERS, since)
        yield conversion(BOOL, fmt)
        yield from (arithmetic(kind, arity) for kind, arity in ARITHMETIC.items())
        yield from (arithmetic(kind, 2, "_assign") for kind in BINARY)
        yield from (arithmetic(kind, 1) for kind in SIGNS)

    def behaviours(self, op: Op, claim: Claim) -> list[RoundingRules]:
        nans = claimed.nan_rules(op, claim)
        if claim.nan == "canonical" and op.kind in SIGNS:
            nans = [Nan.X86, Nan.CANONICAL]  # only the sign changes
        elif claim.nan == "cuda" and op.kind == Kind.CONVERT:
            nans = _departures_of_cuda(op) + nans
        found = claimed.behaviours(op, claim, [RoundingRules()], nans, bool(narrowed_format(op)))
        if getattr(op.result, "fraction_bits", 1):
            return found
        if claim.rounding in (None, "nearest-even"):
            # With no fraction, "even" may be said of the significand, so that ties go up, or of
            # the code.
            found = [rules.changed(rounding=Rounding.NEAREST_AWAY) for rules in found] + found
        return [rules.changed(lowest_binade=way) for way in LowestBinade for rules in found]

    def reference(self, op: Op, operands: Sequence[int], rules: RoundingRules) -> Answer:
        return reference.compute(op, operands, rules)

    def flag_marks(self, op: Op, rules: RoundingRules, cases: Cases) -> Words:
        marks, ffi = np.empty(cases.shape[1], np.uint32), self.oracle.ffi
        arguments = self.oracle.c_operation(op), self.oracle.c_rules(rules), len(marks)
        self.oracle.library.mark_all(
            *arguments, *pointers(ffi, cases), ffi.from_buffer("u32[]", marks)
        )
        return marks

    def boundary_cases(self, op: Op, seed: int) -> Words:
        return boundary_cases(op, seed)

    def sampling_cuts(self, op: Op) -> list[int]:
        return sampling_cuts(op)

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterable[Unit]:
        return spellings.of_type(op, impl, fmt) if impl.type and not impl.bind else ()

    def implied_claim(self, op: Op, claim: Claim, impl: "Implementation") -> Claim:
        return replace(claim, rounding=None) if op.to_integer else claim  # a cast truncates

    def misreading(self, op: Op, spelling: str, cases: Cases, got: Results) -> str:
        is_raw = spellings.moves_raw_bits(op, cases, got)
        return spellings.raw_bits_warning(op, spelling) if is_raw else ""

    def measured_hypotheses(
        self, op: Op, rules: RoundingRules, cases: Cases, got: Results
    ) -> Iterable[Hypothesis]:
        return thresholds.read_off(op, rules, cases, got)

    def sharpened(
        self,
        op: Op,
        claim: RoundingRules,
        step: Step,
        edge_cases: Cases,
        evaluate: thresholds.Evaluate,
    ) -> Step:
        return thresholds.sharpened(op, claim, step, edge_cases, evaluate)

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        super().observe(evidence, cases, got)
        if evidence.op.kind == Kind.CONVERT and isinstance(evidence.op.result, FloatFormat):
            observe_conversion(evidence, cases, got)

    def laws(self, op: Op, expected: Words, got: Words) -> Iterable[Patch]:
        return laws.laws(op, expected, got)

    def named(self, op: Op, rules: RoundingRules, found: Found) -> tuple[Cause, str]:
        return laws.named(op, rules, found)

    def phrases(
        self, op: Op, claim: RoundingRules, faults: Sequence[Step], shows: Shows
    ) -> list[str]:
        phrases = [] if changes_any(faults, "rounding") else rounding_seen(op, claim, shows)
        if changes_any(faults, "overflow", "infinity", "flush_results"):
            return phrases
        return phrases + overflow_seen(op, claim, shows) + super().phrases(op, claim, faults, shows)

    def before_rounding(self, op: Op, operands: Sequence[int]) -> Number | None:
        xs = [decode(op.source, code) for code in operands]
        return reference.exact_result(op.kind, xs, IEEE) if op.kind in ARITHMETIC else None

    def marks(self, op: Op, cases: Cases) -> Marks:
        yield from operand_marks(op, cases)
        if op.kind not in SIGNS:
            yield from result_marks(op, cases)

    def has_ranges(self, op: Op) -> bool:
        return op.source == F32 and has_arithmetic(op.result)

    def ranges(self, op: Op, rules: RoundingRules) -> tuple[Words, Words]:
        found = np.array(ranges.ranges(op, rules), np.uint64)
        return found[:, 0], found[:, 2]

    def range_edges(self, op: Op) -> Words:
        return ranges.normal_edges(op)


FAMILY = RoundingFamily()
