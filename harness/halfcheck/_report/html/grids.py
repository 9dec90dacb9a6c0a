"""The matrix, in full and small enough for the first screen."""

from collections import Counter
from typing import NamedTuple

from halfcheck._core.common_causes import NAN_NAMES
from halfcheck._operations.catalog import catalog
from halfcheck._report.html.sections import Card, Section
from halfcheck._report.outline import SAMPLE_MARK

LEAD_OPS = ("f32_to_f16", "f16_to_f32")
_FEW_BACKENDS = 3
_FEW_OPS = 8
_WORST_FIRST = ("fail", "error", "known", "pass", "skipped")


class Cell(NamedTuple):
    cards: list[Card]
    topic: str  # If there are several cards, this is what they have in common.
    state: str
    anchor: str
    text: str
    causes: list[str]
    change: str
    nans: list[str]  # These are the permitted NaN findings of a conversion from float32.


class Row(NamedTuple):
    label: str
    anchor: str
    cells: list[Cell | None]

    @property
    def cards(self) -> list[Card]:
        return [card for cell in self.cells if cell for card in cell.cards]


class Grid(NamedTuple):
    corner: str
    header: list[str]
    rows: list[Row]
    abridged: bool = False

    def column(self, index: int) -> list[Card]:
        return [card for row in self.rows if (cell := row.cells[index]) for card in cell.cards]


def matrix(sections: list[Section]) -> Grid:
    """Return the grid of every operation on every backend."""
    by_op = [{card.result.op: card for card in section.cards} for section in sections]
    rows = [
        Row(op, "", [_cell([cards[op]]) if op in cards else None for cards in by_op])
        for op in operations(sections)
    ]
    return Grid("operation", [section.label for section in sections], rows)


def overview(sections: list[Section]) -> Grid:
    return _by_operation(sections) if len(sections) <= _FEW_BACKENDS else _by_topic(sections)


def folds(grid: Grid, section: Section) -> list[Cell]:
    """Return the cells with several results and no problem. Each links to a fold of those."""
    cells = (cell for row in grid.rows for cell in row.cells if cell and len(cell.cards) > 1)
    own = (cell for cell in cells if cell.cards[0].result.backend == section.info.name)
    return [cell for cell in own if not any(card.needs_attention for card in cell.cards)]


def operations(sections: list[Section]) -> list[str]:
    order = {name: index for index, name in enumerate(catalog())}
    ops = dict.fromkeys(card.result.op for section in sections for card in section.cards)
    return sorted(ops, key=lambda op: order.get(op, len(order)))


def _by_operation(sections: list[Section]) -> Grid:
    """Return the matrix, with the rows that hold no surprise gathered into one."""
    full = matrix(sections)
    kept = {c.result.op for s in sections for c in s.cards if c.needs_attention}.union(LEAD_OPS)
    rows = [row for row in full.rows if row.label in kept]
    others = len(full.rows) - len(rows)
    if len(full.rows) <= _FEW_OPS or others <= 1:
        return full
    topic = "other operations" if rows else "operations"
    rest = [_cell([c for c in s.cards if c.result.op not in kept], topic) for s in sections]
    return full._replace(rows=[*rows, Row(f"{others} {topic}", "matrix", rest)], abridged=True)


def _by_topic(sections: list[Section]) -> Grid:
    """Return a row for each backend, and a column for each kind of operation."""
    ops = operations(sections)
    topics = {c.result.op: c.op.topic if c.op else "others" for s in sections for c in s.cards}
    columns: dict[str, list[str]] = {}
    for op in ops:
        columns.setdefault(op if len(ops) <= 4 or op in LEAD_OPS else topics[op], []).append(op)
    if "conversions" in columns and columns.keys() & LEAD_OPS:
        columns = {
            "other conversions" if k == "conversions" else k: own for k, own in columns.items()
        }
    rows = [
        Row(
            s.label,
            s.anchor,
            [
                _cell([card for card in s.cards if card.result.op in own], topic, len(own) > 1)
                for topic, own in columns.items()
            ],
        )
        for s in sections
    ]
    header = [name if len(own) > 1 else own[0] for name, own in columns.items()]
    return Grid("backend", header, rows, abridged=len(columns) < len(ops))


def _cell(cards: list[Card], topic: str = "", counts_ops: bool = False) -> Cell | None:
    if not cards:
        return None
    worst = min(cards, key=lambda card: (_WORST_FIRST.index(card.state), not card.changes))
    judged = [card.result for card in cards if card.result.status in ("pass", "fail")]
    failed = [result for result in judged if result.wrong]
    counts_ops = counts_ops or len(cards) > 1
    star = SAMPLE_MARK if any(not result.exhaustive for result in judged) else ""
    if worst.state in ("error", "skipped"):
        text = worst.state
    elif counts_ops:
        text = f"{len(failed)} of {len(judged)} fail" if failed else f"{len(judged)} pass"
        text += star
        if len(cards) > len(judged):
            text += f", {len(cards) - len(judged)} not run"
    else:
        text = (f"{worst.result.wrong:,}" if failed else "ok") + star
    named = Counter(cause for card in cards for cause in card.causes)
    return Cell(
        cards=cards,
        topic=topic,
        state=worst.state,
        anchor=worst.anchor
        + ("-all" if len(cards) > 1 and not any(c.needs_attention for c in cards) else ""),
        text=text,
        causes=[cause for cause, _ in named.most_common()],
        change=next((change.change for card in (worst, *cards) for change in card.changes), ""),
        nans=[
            finding.cause
            for finding in worst.result.findings
            if not counts_ops and worst.result.op.startswith("f32_to_")
            if finding.severity == "permitted" and finding.cause in NAN_NAMES
        ],
    )
