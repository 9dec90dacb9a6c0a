"""All that was observed of one operation on one backend. A result is computed from this alone."""

from dataclasses import dataclass, field

from halfcheck._claims import Claim
from halfcheck._diagnosis.causes import Severity
from halfcheck._diagnosis.fit import Model
from halfcheck._ops import Op
from halfcheck._oracle import Tally
from halfcheck._oracle.tally import VIOLATIONS


@dataclass(frozen=True)
class Incident:
    """Cases that went wrong in a way that no tally holds, such as a crash."""

    cause: str
    case: tuple[int, ...]  # in sort order
    detail: str
    count: int = 1
    got: int | None = None
    severity: Severity = "violation"


@dataclass(frozen=True)
class Constant:
    name: str
    got: str
    expected: str
    right: bool


@dataclass(frozen=True)
class Sample:
    """One result that reports show whether or not it is right."""

    label: str
    input: int
    got: int


@dataclass
class Focus:
    """The first failing divisor, at every numerator."""

    d: int
    wrong_before: int  # among its critical numerators, which the main tally holds
    checked_before: int
    tally: Tally


@dataclass
class Evidence:
    backend: str
    op: Op
    claim: Claim = field(default_factory=Claim)
    model: Model | None = None
    tally: Tally = field(default_factory=Tally)
    incidents: list[Incident] = field(default_factory=list)
    wrong_in_probe: int = 0
    focus: Focus | None = None
    constants: list[Constant] = field(default_factory=list)

    coverage: str = ""  # which cases were planned, in words
    cases_id: str = ""  # equal for equal cases
    exhaustive: bool = False  # the plan was every input
    unfinished: str = ""  # why the plan was not carried out
    error: str = ""
    skipped: str = ""

    against: str = ""  # the backend that stood in for the claim
    passes_with: Claim | None = None
    nan_samples: list[Sample] = field(default_factory=list)
    nan_patterns_changed: int | None = None
    nearby: list[tuple[int, int, int]] = field(default_factory=list)  # input, got, expected
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # these stand beside the verdict
    reproducer: str = ""  # a command that lacks only its inputs

    def check_repeatable(self) -> None:
        """A whole sweep repeats the probe's cases. If their faults are gone, that is no pass."""
        vanished = self.wrong_in_probe and not self.tally.count(*VIOLATIONS)
        if vanished and not (self.unfinished or self.error):
            self.error = (
                f"{self.wrong_in_probe:,} results were wrong at first and right in the sweep, so "
                "they depend on earlier calls or on how the loop is compiled; see --depth quick"
            )
