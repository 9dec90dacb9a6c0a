"""What the filter offers, and the marks by which the script knows what to hide."""

from collections.abc import Iterable

from halfcheck._report.html.grids import operations
from halfcheck._report.html.sections import Card, Section

ANY = "*"


class Filter:
    """The page's filter. Marks number backends and operations, to keep user text out of them."""

    def __init__(self, sections: list[Section]) -> None:
        harms = {harm for section in sections for card in section.cards for harm in card.harms}
        self.backends = [section.label for section in sections]
        self.ops = operations(sections)
        self.harms = sorted(harms)
        self._backends = {section.info.name: i for i, section in enumerate(sections)}
        self._ops = {op: i for i, op in enumerate(self.ops)}

    def mark(self, backend: str, op: str | None = None, harm: str | None = ANY) -> str:
        """Return the mark of a backend, an operation and a harm, such as "2/17/gross"."""
        number = ANY if op is None else self._ops.get(op, "")
        return f"{self._backends[backend]}/{number}/{harm or ''}"

    def about(self, cards: Iterable[Card], harm: str | None = None) -> str:
        """Return marks that show an element if any card matches, by `harm` or its own harms."""
        return " ".join(
            self.mark(card.result.backend, card.result.op, each)
            for card in cards
            for each in ([harm] if harm else card.harms or [""])
        )
