"""All that was observed of one operation on one backend. A result is computed from this alone."""

from dataclasses import dataclass, field, replace
from functools import reduce

from halfcheck._cases import editions
from halfcheck._core.causes import Severity
from halfcheck._core.claims import Claim
from halfcheck._core.flags import Raised
from halfcheck._core.ops import Op
from halfcheck._core.tally import VIOLATIONS, Counts
from halfcheck._diagnosis.fit import Model


@dataclass(frozen=True)
class Array:
    """The whole call in which a case went wrong."""

    operands: tuple[str, ...]  # in call order, as `explain` reads them
    length: int
    index: int | None  # None where no one element is to blame
    offsets: tuple[int, int] = (0, 0)  # of the operands and of the results, in bytes


@dataclass(frozen=True)
class Counterexample:
    case: tuple[int, ...]  # in sort order
    got: int | None
    array: Array | None = None


@dataclass(frozen=True)
class Incident:
    """Cases that went wrong in a way that no tally holds, such as a crash."""

    cause: str
    case: tuple[int, ...]  # in sort order
    detail: str
    count: int = 1
    got: int | None = None
    severity: Severity = "violation"
    edition: int = editions.FIRST
    array: Array | None = None
    worst: Counterexample | None = None  # of its cases, if that may be another
    is_of_many: bool = False  # each result is right, and the fault is in how often `got` comes
    is_of_group: bool = False  # It stands for every case with this value of the held operand.
    cost: int = 0  # Of a case with no result: how much of the operation's budget it uses up.

    @property
    def lowest(self) -> Counterexample:
        return Counterexample(self.case, self.got, self.array)


@dataclass(frozen=True)
class Example:
    """A case, ready to be shown."""

    inputs: tuple[str, ...]  # as `explain` reads them
    got: str | None
    expected: str | None
    text: str
    location: str | None = None


@dataclass(frozen=True)
class Fault:
    """Wrong results that a family has counted and named by itself."""

    cause: str
    detail: str
    count: int
    digest: str
    lowest: Example
    worst: Example
    is_slight: bool = False
    added: dict[int, tuple[int, int]] = field(default_factory=dict)  # count and digest, by edition

    def as_of(self, edition: int) -> "Fault":
        fault = self
        for count, digest in (each for since, each in self.added.items() if since > edition):
            rest = (int(fault.digest, 16) - digest) % 2**64
            fault = replace(fault, count=fault.count - count, digest=f"{rest:016x}")
        return fault


@dataclass(frozen=True)
class Trace:
    """A wrong result that comes of another operation's wrong result."""

    slot: int  # of the first, in the tally
    origin: str
    counterexample: Counterexample  # of the origin


@dataclass(frozen=True)
class Constant:
    name: str
    got: str
    expected: str
    cause: str  # empty if it is right
    echoes: tuple[str, str] | None = None  # the operation and cause without which it would be


@dataclass(frozen=True)
class NanResult:
    """What came of one NaN, which reports show whether or not it is right."""

    label: str
    input: int
    got: int


@dataclass(frozen=True)
class Accuracy:
    """Of a function's results."""

    max_ulp: float
    at: int | None  # the input with that error
    misrounded: int
    oddities: dict[str, int]


@dataclass
class Focus:
    """The first failing value of a held operand, with every value of the other."""

    held: int
    wrong_before: int  # among those of its cases that the main tally holds
    checked_before: int
    tally: Counts


@dataclass
class Evidence:
    backend: str
    op: Op
    claim: Claim = field(default_factory=Claim)
    model: Model | None = None
    tally: Counts = field(default_factory=Counts)  # of the first edition's cases
    added: dict[int, Counts] = field(default_factory=dict)  # of those that each later one added
    incidents: list[Incident] = field(default_factory=list)
    wrong_at_first: int = 0
    focus: Focus | None = None
    constants: list[Constant] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    raised: list[Raised] = field(default_factory=list)  # its exception flags
    names_flag_faults: bool = True  # earlier editions had one finding for all of them
    faults: list[Fault] = field(default_factory=list)
    summary: str = ""  # from a family that has no model of this kind to tell it by

    spelling: str = ""  # of a type's operation
    other_spellings: list["Evidence"] = field(default_factory=list)
    reread: bool = False  # edition 1 may have run other code for it
    edge_digest: str = ""  # of the results, which every shard has

    coverage: str = ""  # which cases were planned, in words
    cases_id: str = ""  # equal for equal cases
    exhaustive: bool = False  # the plan was every input
    unfinished: str = ""  # why the plan was not carried out
    error: str = ""
    skipped: str = ""
    is_missing: bool = False  # It was skipped because the code does not have the operation.

    against: str = ""  # the backend that stood in for the claim
    as_claimed: list[str] = field(default_factory=list)  # what it was seen to do rightly
    passes_with: Claim | None = None
    nan_samples: list[NanResult] = field(default_factory=list)
    nan_patterns_changed: int | None = None
    nearby: list[tuple[int, int, int]] = field(default_factory=list)  # input, got, expected
    parameters: dict[str, str] = field(default_factory=dict)  # as inferred, by name
    held_to: Claim | None = None  # the claim with its open choices as the code makes them
    samples: list[tuple[str, str, str]] = field(default_factory=list)  # a kind, input and result
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # input, got, due
    accuracy: Accuracy | None = None
    max_relative_error: float | None = None
    biases: dict[str, float] = field(default_factory=dict)  # Of stochastic rounding, by input.
    bias_noise: float = 0.0  # Two measurements of one bias all but never differ by more.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # these stand beside the verdict
    reproducer: str = ""  # a command that lacks only its inputs

    def skip_as_missing(self, reason: str) -> None:
        self.skipped, self.is_missing = f"missing: {reason}", True

    def whole_tally(self) -> Counts:
        return reduce(Counts.add, [self.tally, *self.added.values()], Counts())

    def as_of(self, edition: int) -> "Evidence":
        """What a release of that edition would have observed."""
        return replace(
            self,
            added={added: tally for added, tally in self.added.items() if added <= edition},
            incidents=[each for each in self.incidents if each.edition <= edition],
            faults=[fault for each in self.faults if (fault := each.as_of(edition)).count],
            other_spellings=self.other_spellings if edition > editions.FIRST else [],
            names_flag_faults=edition >= editions.FLAGS,
        )

    def check_repeatable(self) -> None:
        """A whole sweep repeats the edge cases. If their faults are gone, that is no pass."""
        for other in self.other_spellings:
            other.check_repeatable()
        vanished = self.wrong_at_first and not self.whole_tally().count(*VIOLATIONS)
        if vanished and not (self.unfinished or self.error):
            self.error = (
                f"{self.wrong_at_first:,} results were wrong at first and right in the sweep, so "
                "they depend on earlier calls or on how the loop is compiled; see --depth quick"
            )
