"""Columns that are not judged. One that could be the result stops the run; the rest are named."""

import re
from collections.abc import Iterable

from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.fields import words

_COUNTER = re.compile(r"(?i)t|i|id|(.*_)?(idx|index|time|timestamp|cycles?)(_?[fpnum]?s)?")
_BITS = re.compile(r"(?:0x)?([0-9a-f]+)")
_LABEL = re.compile(r"^.*(?:[=:]|'s?[hbd])|^0b(?=[01]{3})|^[$hx](?=[0-9a-f]{2})|h$")
_OTHER_NUMBER = re.compile(
    r"(0x)?[0-9a-fxz]+|[u?]+|[-+]?(inf|[qs]?nan|(0x)?(?=[a-f.]*\d)[0-9a-f.]+([ep][-+]?\d+)?)"
)


def could_be(fmt: Format, text: str) -> bool:
    """Return whether a bench might print a value like this, even in a way that we don't read."""
    text = _LABEL.sub("", text.lower().strip("()[]{}<>'*! ").replace("_", ""))
    if text.isascii() and text.isdigit():
        is_binary = len(text) == fmt.bits and not text.strip("01")
        return is_binary or int(text.lstrip("0")[:21] or "0") <= fmt.mask
    # Any width of hexadecimal counts, since a wider register may hold the result in its low bits.
    return bool(_OTHER_NUMBER.fullmatch(text)) or (fmt.bits == 1 and text in ("true", "false"))


class Unread:
    """A watch on every value of each column that is not an operand, the result or flags."""

    def __init__(self, op: Op, columns: list[str], labels: list[str], explicit: bool) -> None:
        self._op, self._columns, self._labels = op, columns, labels
        known = {*op.operand_names, "result", "flags"}
        known |= {"first", "last"} if {"first", "last"} <= set(columns) else set()
        others = [i for i, column in enumerate(columns) if column not in known]
        # `expected` is only left over beside a column that is named as the result.
        harmless = ("expected", "-") if explicit else ("expected",)
        self.watched = [i for i in others if columns[i] not in harmless]
        self._ignored = set(others) - set(self.watched)
        self._hypotheses: dict[int, str] = {}  # These counter columns could still be the result.
        self._known, self._our_words = known, set().union(*words().values())

    def see(self, index: int, values: Iterable[str], where: str) -> None:
        fmt, is_counter = self._op.result, _COUNTER.fullmatch(self._columns[index])
        for value in (value for value in values if value not in self._our_words):
            self._ignored.add(index)
            if is_counter:
                # A counter starts low, so it is cleared by its first value that no result could
                # have.
                if not (bits := _BITS.fullmatch(value.lower())) or int(bits[1], 16) > fmt.mask:
                    self._hypotheses.pop(index, None)
                    self.watched = [each for each in self.watched if each != index]
                    return
                self._hypotheses.setdefault(index, value)
            elif could_be(fmt, value):
                raise self._refusal(index, value, where)

    def warnings(self, where: str) -> list[str]:
        """After the last case, raise if a column could be the result, or list the ignored ones."""
        for index, value in self._hypotheses.items():
            raise self._refusal(index, value, where)
        ignored = ", ".join(self._labels[i][:40] for i in sorted(self._ignored))
        return [f"Ignored: {ignored}."] if ignored else []

    def _refusal(self, index: int, value: str, where: str) -> HalfcheckError:
        names = [name if name in self._known else "-" for name in self._columns]
        return HalfcheckError(
            f"{where}: {self._labels[index][:40]} is not judged, but could be the result (it "
            f"holds {value[:40]}); {ways_on(names, index, 'ignore it')}"
        )


def ways_on(names: list[str], index: int, otherwise: str) -> str:
    judged = ["-" if name == "result" else name for name in names]
    judged[index] = "result"
    first, second = ",".join(judged), ",".join(names)
    return f"judge it with --columns={first} or {otherwise} with --columns={second}"
