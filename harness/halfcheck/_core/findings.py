"""From examples to the records of a report. This imports pydantic, which workers never do."""

from dataclasses import asdict
from typing import Any

from halfcheck._core.examples import Example
from halfcheck._core.report import ArrayCall, Finding, Harm, Witness


def harm_of(error: int) -> Harm:
    return "gross" if error else "slight"


def witness_of(example: Example) -> Witness:
    return Witness(
        inputs=list(example.inputs),
        got=example.got.bits if example.got else None,
        expected=example.expected.bits if example.expected else None,
        text=example.text,
        location=example.location,
        options=example.options,
        array=ArrayCall(**asdict(example.array)) if example.array else None,
    )


def finding_of(
    cause: str, count: int, first: Example, worst: Example | None = None, **more: Any
) -> Finding:
    """Make a violation, unless `more` has another severity. Its harm is that of the worst case."""
    worst = worst or first
    shown = {"witness": witness_of(first), "worst": witness_of(worst), "harm": harm_of(worst.error)}
    return Finding(**{"cause": cause, "count": count, "severity": "violation", **shown, **more})
