"""The list of bugs that opens the page: the terminal's, with a link to each one's card."""

from typing import NamedTuple

from halfcheck._report import bug_list
from halfcheck._report.html.sections import Card
from halfcheck._report.model import Report

_IN_FULL = 6  # with more, most get a row each, which keeps the tables near the top


class Item(NamedTuple):
    number: int
    entry: bug_list.Entry
    anchor: str


class Listing(NamedTuple):
    title: str
    names_backends: bool
    in_full: list[Item]
    rows: list[Item]


def listing(report: Report, cards: list[Card]) -> Listing | None:
    if not (entries := bug_list.entries(report)):
        return None
    items = []
    for number, entry in enumerate(entries, 1):
        card = next(card for card in cards if card.result is entry.result)
        items.append(Item(number, entry, card.anchor_of(entry.finding)))
    named = len({result.backend for result in report.results}) > 1
    in_full = len(items) if len(items) <= _IN_FULL else _IN_FULL // 2
    if named and len(items) > _IN_FULL // 2:
        in_full = 0
    return Listing(bug_list.title(report, entries), named, items[:in_full], items[in_full:])
