"""The baseline file: known violations, pinned by count and digest for each named input set."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from halfcheck._core.report import Result
from halfcheck._operations.catalog import catalog
from halfcheck._report.baseline.migration import from_version_1
from halfcheck._report.files import read_json
from halfcheck._runner.evidence import Evidence

VERSION = 2
BUNDLED = Path(__file__).parents[1] / "bundled-baseline.json"


class Pin(BaseModel):
    model_config = ConfigDict(frozen=True)

    cause: str
    count: int
    digest: str  # If it is empty, only the count is pinned.
    spelling: str = ""


class Pinned(BaseModel):
    """The violations in some input sets, taken together."""

    input_sets: list[str]
    violations: list[Pin]


class Entry(BaseModel):
    backend: str
    op: str
    claim: dict[str, str] = {}
    cases_id: str
    coverage: str = ""
    pinned: list[Pinned]
    biases: dict[str, float] = {}  # Stochastic rounding has one for each input that was counted.

    @property
    def input_sets(self) -> list[str]:
        return [name for each in self.pinned for name in each.input_sets]

    @property
    def violations(self) -> list[Pin]:
        return [pin for each in self.pinned for pin in each.violations]

    def has_cases_of(self, evidence: Evidence) -> bool:
        """Return whether the cases are the same, ignoring the count of named sets after a +."""
        return self.cases_id.partition("+")[0] == evidence.cases_id.partition("+")[0]


def _all_topics() -> list[str]:
    return list(dict.fromkeys(op.topic for op in catalog().values()))


class Baseline(BaseModel):
    format: Literal["halfcheck-baseline"] = "halfcheck-baseline"
    version: int = VERSION
    # halfcheck knew these topics when it wrote the baseline.
    topics: list[str] = Field(default_factory=_all_topics)
    entries: list[Entry] = []

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        return from_version_1(data) if isinstance(data, dict) and data.get("version") == 1 else data

    def about(self, result: Result) -> list[Entry]:
        key = result.backend, result.op, result.claim
        return [entry for entry in self.entries if (entry.backend, entry.op, entry.claim) == key]


def read(path: Path) -> Baseline:
    return read_json(path, Baseline, "halfcheck-baseline", VERSION)


def pins_of(result: Result) -> list[Pin]:
    pins = [Pin(**each.model_dump(include=set(Pin.model_fields))) for each in result.violations]
    return sorted(pins, key=lambda pin: (pin.cause, pin.digest))
