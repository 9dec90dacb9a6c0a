"""Which results get pictures. Only the modules below this one import matplotlib."""

from halfcheck._report.html.bits import Formats
from halfcheck._report.html.sections import Card

MAX_ILLUSTRATED = 24  # results; keeps the size and the time of any report in bounds


def illustrate(cards: list[Card], formats: Formats) -> None:
    wanted = [card for card in cards if _has_shape(card, formats)]
    if not wanted:
        return
    try:
        from halfcheck._report.html.pictures import divisors, number_line, pairs, staircase, svg
    except (ImportError, ValueError) as error:  # a bad MPLBACKEND must not cost a run its verdict
        for card in wanted:
            card.no_pictures = f"matplotlib can't be imported: {error}"
        return

    wanted.sort(key=lambda card: not card.open)
    for card in wanted[MAX_ILLUSTRATED:]:
        card.no_pictures = f"a report illustrates {MAX_ILLUSTRATED} results; choose fewer with --op"
    with svg.style():
        for card in wanted[:MAX_ILLUSTRATED]:
            result = card.result
            source, target = formats[result.operand_format], formats[result.result_format]
            if result.divisors_checked is not None:
                drawn = [divisors.draw(result, source)]
            elif len(result.violations[0].witness.inputs) > 1:
                drawn = [pairs.draw(result, source)]
            else:
                drawn = [each.draw(result, source, target) for each in (number_line, staircase)]
            card.pictures = [picture for picture in drawn if picture]


def _has_shape(card: Card, formats: Formats) -> bool:
    """A single wrong case is told better by its witness."""
    result = card.result
    placed = sum(finding.count for finding in result.violations if finding.places)
    return placed > 1 and {result.operand_format, result.result_format} <= formats.keys()
