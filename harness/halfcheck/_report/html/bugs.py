"""The list of bugs that opens the page: the terminal's, with a link to each one's card."""

from typing import NamedTuple

from halfcheck._core.report import Report
from halfcheck._report import bug_list
from halfcheck._report.html.sections import Card, Section

_IN_FULL = 6  # With more bugs than this, most get one row each, to keep the tables near the top.


class Item(NamedTuple):
    number: int
    entry: bug_list.Entry
    anchor: str
    cards: list[Card]  # These are all the cards that the bug shows in.


class Listing(NamedTuple):
    title: str
    names_backends: bool
    in_full: list[Item]
    rows: list[Item]


def listing(report: Report, sections: list[Section]) -> Listing | None:
    if not (entries := bug_list.entries(report)):
        return None
    items = [_item(report, sections, number, entry) for number, entry in enumerate(entries, 1)]
    named = len({result.backend for result in report.results}) > 1
    in_full = len(items) if len(items) <= _IN_FULL else _IN_FULL // 2
    if named and len(items) > _IN_FULL // 2:
        in_full = 0
    return Listing(bug_list.title(report, entries), named, items[:in_full], items[in_full:])


def _item(report: Report, sections: list[Section], number: int, entry: bug_list.Entry) -> Item:
    alike = (b for b in report.bugs if (b.cause, b.origin) == (entry.bug.cause, entry.bug.origin))
    places = {(bug.backend, op) for bug in alike for op in bug.ops}
    owned = (card for s in sections if s.label in entry.backends for card in s.cards)
    cards = [card for card in owned if (card.result.backend, card.result.op) in places]
    lead = next(card for card in cards if card.result is entry.result)
    return Item(number, entry, lead.anchor_of(entry.finding), cards)
