"""What each converter makes of the same few NaNs."""

from typing import NamedTuple

from halfcheck._core.formats import FloatFormat
from halfcheck._core.report import Finding, Result
from halfcheck._core.values import decimal
from halfcheck._operations.catalog import causes
from halfcheck._report.html.nan_words import behaviour
from halfcheck._report.html.sections import Card


class Output(NamedTuple):
    hex: str
    value: str
    differs: bool  # It differs from the output in the first row.


class Row(NamedTuple):
    cards: list[Card]
    behaviour: str
    findings: str  # These cover all the NaNs that were checked, of which the table shows a few.
    outputs: list[Output]


class Table(NamedTuple):
    op: str
    inputs: dict[str, str]
    rows: list[Row]


def tables(cards: list[Card]) -> list[Table]:
    """Return the NaN tables: f32_to_f16, then those with most backends, narrowing first."""
    by_op: dict[str, list[Card]] = {}
    for card in cards:
        result = card.result
        has_f32 = "f32" in (result.operand_format, result.result_format)
        if has_f32 and len(result.nan_samples) > 2 and card.op:
            by_op.setdefault(result.op, []).append(card)
    ordered = sorted(
        by_op, key=lambda op: (op != "f32_to_f16", -len(by_op[op]), not op.startswith("f32_"))
    )
    return [_table(op, by_op[op]) for op in ordered]


def _table(op: str, cards: list[Card]) -> Table:
    assert cards[0].op
    source, fmt = cards[0].op.source, cards[0].op.result
    assert isinstance(source, FloatFormat)
    inputs = {sample.kind: sample.input for card in cards for sample in card.result.nan_samples}
    alike: dict[tuple[str, ...], list[Card]] = {}
    for card in sorted(cards, key=lambda card: card.result.nan_differences > 0):
        got = {sample.kind: sample.got for sample in card.result.nan_samples}
        key = (_findings(card.result, source), *(got.get(kind, "") for kind in inputs))
        alike.setdefault(key, []).append(card)
    _, *first = next(iter(alike))
    rows = [
        Row(
            own,
            behaviour(own[0].result.nan_samples, source, fmt),
            findings,
            [
                Output(got, decimal(fmt, int(got, 16)) if got else "no result", got != above)
                for got, above in zip(outputs, first, strict=True)
            ],
        )
        for (findings, *outputs), own in alike.items()
    ]
    return Table(op, inputs, rows)


def _findings(result: Result, source: FloatFormat) -> str:
    def has_a_nan(finding: Finding) -> bool:
        if finding.cause in causes() and causes()[finding.cause].to_nans:
            return True
        inputs = (text for witness in finding.witnesses for text in witness.inputs)
        return any(source.is_nan(int(text, 16)) for text in inputs)

    found = (f for f in result.findings if f.severity != "unspecified" and has_a_nan(f))
    return ", ".join(dict.fromkeys(f"{f.cause} ({f.severity})" for f in found))
