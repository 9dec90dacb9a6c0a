"""A family is a kind of operation, and all that is particular to it. The rest of halfcheck asks.

A new one needs `name`, `rules`, `oracle`, `ops`, `behaviours`, `reference` and `edge_cases`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from halfcheck._core.claims import Claim
from halfcheck._core.rules import Rules

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from halfcheck._cases.parts import Part
    from halfcheck._cases.plan import Depth, EdgeCases, Plan
    from halfcheck._core.arrays import Cases, Mask, Results, Words
    from halfcheck._core.causes import Cause, Hypothesis, Step
    from halfcheck._core.formats import Format
    from halfcheck._core.numbers import Answer, Number
    from halfcheck._core.ops import Op
    from halfcheck._core.tally import Counts
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._oracle import Job, Oracle
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check
    from halfcheck._runner.context import Context
    from halfcheck._targets.backend import Backend
    from halfcheck._targets.config import Implementation
    from halfcheck._targets.glue import Unit
    from halfcheck._targets.wide.layout import Layout

    Evaluate = Callable[[Cases], tuple[Cases, Results]]  # runs the code; gives the cases that ran
    # A tag and where it fits, or (under no name) a feature that tells variants of a tag apart.
    Marks = Iterable[tuple[str, Any]]

R = TypeVar("R", bound=Rules)


@dataclass(frozen=True)  # so that a worker's copy equals ours
class Family(Generic[R]):
    name: ClassVar[str]
    rules: ClassVar[type[Rules]] = Rules
    oracle: ClassVar[Oracle]
    causes: ClassVar[Sequence[Cause]] = ()  # of two that explain the same, the earlier is named
    default_claim: ClassVar[str] = "exact results"
    tags: ClassVar[tuple[str, ...]] = ()  # a case in a vector file has the first that fits it
    exact_digits: ClassVar[int] = 40  # how many of `before_rounding` are shown
    reference_joins_runs: ClassVar[bool] = True  # as a backend, unasked; it is slow
    raises_flags: ClassVar[bool] = False  # a standard says which, so an audit can judge them
    has_fast_flags: ClassVar[bool] = False  # `flag_marks` is quick enough for a sweep
    has_rounding_modes: ClassVar[bool] = False

    def ops(self, fmt: Format) -> Iterable[Op]:
        """Those that are listed under this format."""
        raise NotImplementedError

    def defined(
        self, formulas: Sequence[str], formats: Sequence[Format], known: Mapping[str, Op]
    ) -> dict[str, Op]:
        """Those that the user defines, each by NAME=EXPR."""
        return {}

    def restated(self, op: Op, claim: Claim) -> Op | None:
        """This family's form of another's operation, if the claim calls for one."""
        return None

    # What is right.

    def behaviours(self, op: Op, claim: Claim) -> list[R]:
        """Code must follow one of them on every input. Vectors are written with the first."""
        raise NotImplementedError

    def reference(self, op: Op, operands: Sequence[int], rules: R) -> Answer:
        """The exact answer, in pure Python, for bit patterns in call order."""
        raise NotImplementedError

    def answer_to(self, op: Op, operands: Sequence[int], rules: R, got: int) -> Answer:
        """As the reference; but where the rules leave a choice, `got` itself if they allow it."""
        return self.reference(op, operands, rules)

    def flag_marks(self, op: Op, rules: R, cases: Cases) -> Words:
        """Each case's flags, and what bears on them; see `flags.Mark`."""
        answers = (self.reference(op, op.in_call_order(case), rules) for case in cases.T.tolist())
        return np.array([answer.flags for answer in answers], np.uint32)

    def is_random(self, op: Op) -> bool:
        """Whether right code gives other results from call to call."""
        return False

    def may_be_unspecified(self, op: Op) -> bool:
        return False

    def had_other_nans(self, op: Op, claim: Claim, edition: int) -> bool:
        """Whether that edition demanded NaNs that the claim's own hardware does not give."""
        return False

    # Which cases.

    def domain(self, op: Op, claim: Claim) -> Claim:
        """The part of a claim that decides which cases are tried."""
        return Claim()

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        raise NotImplementedError

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        """Asked only where the edge cases are not every input."""
        raise NotImplementedError

    def every_input(self, op: Op, claim: Claim) -> tuple[Part, ...] | None:
        """For `--depth exhaustive`, where `full` is a sample. None if there are too many."""
        return None

    def expand(self, job: Job, values: Words) -> Cases:
        """The cases that values of a held operand stand for in a Scatter."""
        raise NotImplementedError

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        """About `count`, for a vector file that goes beyond the edge cases."""
        raise NotImplementedError

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        """One that code bound rightly can do, whatever its faults."""
        return edge_cases[:, [edge_cases.shape[1] // 3]]

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        """None where the claim covers every input."""
        return None

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return 1 << op.input_bits

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        """Cases that the claim leaves out and that are tried all the same, to be shown."""
        return None

    def why_not_run(self, op: Op, claim: Claim, operands: Sequence[int]) -> str:
        """For `explain`: a case that nobody promised to survive."""
        return ""

    # How code is found and run.

    def spellings(self, op: Op, impl: Implementation, fmt: Format) -> Iterable[Unit]:
        """What --type, --divider or --shim, of this format, may offer for the operation."""
        return ()

    def implied_claim(self, op: Op, claim: Claim, impl: Implementation) -> Claim:
        """For code that was found by its spelling, which the language gives a meaning."""
        return claim

    def misreading(self, op: Op, spelling: str, cases: Cases, got: Results) -> str:
        """A warning, if the results show that the spelling means something else."""
        return ""

    def wrong_binding(self, op: Op, claim: Claim, call: str, cases: Cases, got: Results) -> str:
        """How to bind the code, if its results show that it computes something else.

        `call` is the function's name, if the binding only passes it the operands in their order.
        """
        return ""

    def layout(self, op: Op) -> Layout:
        """How the cases of a wide operation lie in its rows."""
        raise NotImplementedError

    def inspect(self, check: Check) -> None:
        """Of wide code: before the edge cases, try what no single case shows."""

    def are_comparable(self, first: Results, second: Results) -> bool:
        """Whether two backends give their results in the same form."""
        return True

    def members(self, table: Op) -> list[Op]:
        return []

    def consults(self, op: Op) -> list[str]:
        """Other operations that are run to judge this one."""
        return []

    def check_members(self, context: Context, backend: Backend, evidence: Evidence) -> None:
        raise NotImplementedError

    def follow_up(self, check: Check) -> None:
        """After the sweep, run what its findings call for."""

    # Diagnosis.

    def read_faults(self, op: Op, claim: R, cases: Cases, got: Results) -> list[Step] | None:
        """The faults, where they are read off the results and need no search."""
        return None

    def hypotheses(self, op: Op, claim: R) -> list[Hypothesis]:
        return [hypothesis for cause in self.causes for hypothesis in cause.hypotheses(op, claim)]

    def measured_hypotheses(
        self, op: Op, rules: R, cases: Cases, got: Results
    ) -> Iterable[Hypothesis]:
        """Hypotheses with a parameter that is read off results that the rules get wrong."""
        return ()

    def sharpened(
        self, op: Op, claim: R, step: Step, edge_cases: Cases, evaluate: Evaluate
    ) -> Step:
        """The step, with such a parameter made exact by running more cases."""
        return step

    def patches(
        self, op: Op, rules: R, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        """Simple laws in simple regions, for results that no named fault gives."""
        return []

    def canonical_nan(self, op: Op, claim: R, cases: Cases, got: Results) -> tuple[int, int]:
        """The one NaN, perhaps in both signs, that the code gives where the claim has many."""
        return 0, 0

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        """Note what is read straight off the results of ascending cases."""

    # What is told.

    def describe(self, result: Result, evidence: Evidence, tally: Counts) -> None:
        """Fill in the family's own fields of a result."""

    def spell_result(self, op: Op, word: int, claim: Claim) -> tuple[str, str] | None:
        """Its bits and its words, if a result is no plain number."""
        return None

    def how_wrong(self, op: Op, error: int) -> str:
        """Describe an error of a result that is no plain number, to complete "It ..."."""
        return ""

    def pictures(self, op: Op, result: Result) -> list[Picture | None]:
        return []

    def before_rounding(self, op: Op, operands: Sequence[int]) -> Number | None:
        """For `explain`: the exact result, unless it is an operand or nothing is rounded."""
        return None

    def remark(
        self, op: Op, rules: R, case: Cases, got: int, evaluate: Evaluate
    ) -> tuple[str, bool]:
        """For `explain`: more about a result, and whether that shows a fault."""
        return "", False

    def marks(self, op: Op, cases: Cases) -> Marks:
        return ()

    def may_vary(self, op: Op, rules: R, cases: Cases, results: Words) -> Mask | bool:
        """Where rules that leave a choice allow other results than these, NaNs apart."""
        return False

    def column_names(self, op: Op) -> dict[str, str]:
        """What other headings mean in a vector file."""
        return {}

    def has_ranges(self, op: Op) -> bool:
        """Whether few ranges of equal result cover all inputs, so that a file can hold them."""
        return False

    def ranges(self, op: Op, rules: R) -> tuple[Words, Words]:
        """The first input and the result of each."""
        raise NotImplementedError

    def range_edges(self, op: Op) -> Words:
        """Where what else is right can change, though the result does not."""
        raise NotImplementedError
