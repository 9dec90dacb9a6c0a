"""The baseline file: known violations, pinned by count and digest."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from halfcheck._cases import editions
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._report.files import read_json
from halfcheck._report.model import Result

VERSION = 1
BUNDLED = Path(__file__).parents[1] / "bundled-baseline.json"


class Pin(BaseModel):
    model_config = ConfigDict(frozen=True)
    cause: str
    count: int
    digest: str
    spelling: str = ""


class Entry(BaseModel):
    backend: str
    op: str
    claim: dict[str, str] = {}
    cases_id: str
    edition: int = editions.FIRST
    coverage: str = ""
    violations: list[Pin]
    biases: dict[str, float] = {}  # Of stochastic rounding, for each input that was counted.

    def has_cases_of(self, evidence: Evidence) -> bool:
        cases_id = self.cases_id.partition("+")[0]
        if evidence.op.family.is_random(evidence.op):
            # Version 0.2.0 gave the cases of such code a random ending.
            return f"{cases_id}/".startswith(f"{evidence.cases_id}/")
        return cases_id == evidence.cases_id


class Baseline(BaseModel):
    format: Literal["halfcheck-baseline"] = "halfcheck-baseline"
    version: int = VERSION
    edition: int = editions.BLOCKS  # the last that did not write this field
    entries: list[Entry] = []

    def about(self, result: Result) -> list[Entry]:
        key = result.backend, result.op, result.claim
        return [entry for entry in self.entries if (entry.backend, entry.op, entry.claim) == key]


def read(path: Path) -> Baseline:
    return read_json(path, Baseline, "halfcheck-baseline", VERSION)


def pins_of(result: Result, edition: int = editions.CURRENT) -> list[Pin]:
    has_spellings = edition > editions.FIRST
    pins = [
        Pin(
            cause=each.cause,
            count=each.count,
            digest=each.digest,
            spelling=each.spelling if has_spellings else "",
        )
        for each in result.violations
    ]
    return sorted(pins, key=lambda pin: (pin.cause, pin.digest))
