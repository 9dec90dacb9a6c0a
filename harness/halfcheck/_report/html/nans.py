"""What each converter makes of the same few NaNs."""

from typing import NamedTuple

from halfcheck._core.formats import Format
from halfcheck._diagnosis.causes import causes
from halfcheck._report.html.sections import Card
from halfcheck._report.model import Result
from halfcheck._report.values import decimal


class Output(NamedTuple):
    hex: str
    value: str
    differs: bool  # from the first row


class Row(NamedTuple):
    cards: list[Card]
    behaviour: str
    outputs: list[Output]


class Table(NamedTuple):
    op: str
    inputs: dict[str, str]
    rows: list[Row]


def tables(cards: list[Card]) -> list[Table]:
    """The conversions that most backends have come first, and of those the narrowing ones."""
    by_op: dict[str, list[Card]] = {}
    for card in cards:
        result = card.result
        has_f32 = "f32" in (result.operand_format, result.result_format)
        if has_f32 and len(result.nan_samples) > 2 and card.op:
            by_op.setdefault(result.op, []).append(card)
    ordered = sorted(by_op, key=lambda op: (-len(by_op[op]), not op.startswith("f32_")))
    return [_table(op, by_op[op]) for op in ordered]


def _table(op: str, cards: list[Card]) -> Table:
    assert cards[0].op
    fmt = cards[0].op.result
    inputs = {sample.kind: sample.input for card in cards for sample in card.result.nan_samples}
    alike: dict[tuple[str, ...], list[Card]] = {}
    for card in sorted(cards, key=lambda card: card.result.nan_differences > 0):
        got = {sample.kind: sample.got for sample in card.result.nan_samples}
        key = (_behaviour(card.result, fmt), *(got.get(kind, "") for kind in inputs))
        alike.setdefault(key, []).append(card)
    _, *first = next(iter(alike))
    rows = [
        Row(
            own,
            behaviour,
            [
                Output(got, got and decimal(fmt, int(got, 16)), got != above)
                for got, above in zip(outputs, first, strict=True)
            ],
        )
        for (behaviour, *outputs), own in alike.items()
    ]
    return Table(op, inputs, rows)


def _behaviour(result: Result, fmt: Format) -> str:
    phrases = {name: cause.to_nans for name, cause in causes().items() if cause.to_nans}
    if words := dict.fromkeys(phrases[f.cause] for f in result.findings if f.cause in phrases):
        return "; ".join(words)
    if result.claim.keys() & {"nan", "against"} or not getattr(fmt, "quiet_bit", 0):
        return ""
    # With no NaN finding, only the samples say what happens; a crash or a shard may hide the rest.
    is_quiet = all(decimal(fmt, int(s.got, 16)).lstrip("-") == "NaN" for s in result.nan_samples)
    judged = result.complete and not result.coverage.startswith("shard")
    return "makes them quiet; keeps sign and payload" if is_quiet and judged else ""
