"""Which results get pictures. Only the modules below this one import matplotlib."""

from halfcheck._core.spec import spec_of
from halfcheck._report.html.sections import Card

MAX_ILLUSTRATED = 24  # This limit on results bounds the size of a report and the time to make it.


def illustrate(cards: list[Card]) -> None:
    wanted = [card for card in cards if _has_shape(card)]
    if not wanted:
        return
    try:
        from halfcheck._plots import svg
    except (ImportError, ValueError) as error:  # A bad MPLBACKEND must not cost a run its verdict.
        for card in wanted:
            card.no_pictures = f"matplotlib can't be imported: {error}"
        return

    wanted.sort(key=lambda card: not card.open)
    for card in wanted[MAX_ILLUSTRATED:]:
        card.no_pictures = f"a report illustrates {MAX_ILLUSTRATED} results; choose fewer with --op"
    with svg.style():
        for card in wanted[:MAX_ILLUSTRATED]:
            drawn = spec_of(card.op).pictures(card.result) if card.op else []
            card.pictures = [picture for picture in drawn if picture]


def _has_shape(card: Card) -> bool:
    """Return whether a picture would help. One wrong case is shown better by its witness."""
    result = card.result
    placed = sum(finding.count for finding in result.violations if finding.places)
    return (placed > 1 or bool(result.curve)) and card.op is not None
