"""Reading a baseline of version 1, which pins one total for all the input sets of an operation."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from halfcheck._core.inputs import FLAGS
from halfcheck._oracle.flags.faults import WRONG_FLAGS


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow")

    claim: dict[str, str] = {}
    cases_id: str
    edition: int | None = None
    violations: list[dict[str, Any]]


class _Baseline(BaseModel):
    edition: int | None = None
    entries: list[_Entry] = []


def from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    table, old = (
        tomllib.loads(Path(__file__).with_name("version-1.toml").read_text()),
        _Baseline(**data),
    )
    edition = old.edition or table["unstated-in-file"]
    topics = [name for name, since in table["topics"].items() if since <= edition]
    return {"topics": topics, "entries": [_migrated(entry, table) for entry in old.entries]}


def _migrated(entry: _Entry, table: dict[str, Any]) -> dict[str, Any]:
    edition = entry.edition or table["unstated-in-entry"]
    sets = [name for name, since in table["input-sets"].items() if since <= edition]
    pinned = [{"input_sets": sets, "violations": entry.violations}]
    if edition < table["flags-have-causes"]:
        of_flags = [pin for pin in entry.violations if pin.get("cause") == WRONG_FLAGS.name]
        others = [pin for pin in entry.violations if pin not in of_flags]
        pinned = [
            {"input_sets": [name for name in sets if name != FLAGS], "violations": others},
            {"input_sets": [FLAGS], "violations": [pin | {"digest": ""} for pin in of_flags]},
        ]
    cases_id = entry.cases_id
    if entry.claim.get("rounding") == "stochastic":  # Such an ID had a random ending.
        cases_id = cases_id.partition("/")[0]
    return entry.model_dump() | {"pinned": pinned, "cases_id": cases_id}
