"""What a scan looked at, and what it left unjudged, in words."""

from halfcheck._core.report import NotJudged, Place, Report, Searched
from halfcheck._core.words import plural


def place(source: Place) -> str:
    return f"{source.file}:{source.line} {source.function}"


def scope(searched: Searched) -> str:
    files = sum(searched.files.values())
    words = f"{plural(searched.lines, 'line')} in {plural(files, 'source file')}"
    if searched.files:
        words += f" ({', '.join(f'{count:,} {name}' for name, count in searched.files.items())})"
    return words


def not_judged(each: NotJudged) -> str:
    branch = f" [{', '.join(each.branch)}]" if each.branch else ""
    return f"{place(each.source)}{branch}: {each.reason}"


def skipped(searched: Searched) -> list[str]:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in searched.skipped.items())
    return [f"Files skipped: {counts}."] if counts else []


def notices(searched: Searched) -> list[str]:
    lines = [f"Not judged: {not_judged(each)}" for each in searched.not_judged]
    return [*lines, f"Searched {scope(searched)}.", *skipped(searched)]


def obstacle(report: Report) -> str:
    """Say why a scan that found no fault is no pass, or return ""."""
    if not (searched := report.searched):
        return ""
    if lacking := [each for each in searched.not_judged if each.lacks_tool]:
        return f"{plural(len(lacking), 'candidate')} could not be run: {lacking[0].reason}"
    if report.results or report.partial:
        return ""
    if searched.not_judged:
        return "no candidate could be judged, for the reasons above."
    return f"no converter or divider was found in {scope(searched)}."
