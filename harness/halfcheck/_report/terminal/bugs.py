"""The first screen: the bugs, worst first."""

from rich.console import Console

from halfcheck._report import bug_list, outline
from halfcheck._report.bug_list import Entry
from halfcheck._report.model import Report
from halfcheck._report.terminal.printing import command, line, show_table
from halfcheck._report.values import some

_IN_FULL = 6  # with more, most get a row each
_ROWS = 24
_REGIONS = 3


def show(report: Report, out: Console, verbose: bool) -> None:
    if not (entries := bug_list.entries(report)):
        return
    named = len({result.backend for result in report.results}) > 1
    in_full = len(entries) if verbose or len(entries) <= _IN_FULL else 0 if named else _IN_FULL // 2
    title = bug_list.title(report, entries)
    if in_full:
        line(out, title, 0, "bold")
    for number, entry in enumerate(entries[:in_full], 1):
        out.print()
        _show_in_full(
            out, number, entry, named, is_last_of_result=_is_last(entry, entries[number:])
        )
    if rest := entries[in_full:]:
        _show_rows(out, "The others" if in_full else title, rest, named, report.passed)
    if not verbose:
        out.print()
        line(out, "--verbose shows every result and finding.", 0, "dim")


def _is_last(entry: Entry, later: list[Entry]) -> bool:
    return all(other.result is not entry.result for other in later)


def _show_in_full(
    out: Console, number: int, entry: Entry, named: bool, is_last_of_result: bool
) -> None:
    bug, finding = entry.bug, entry.finding
    owner = f"{', '.join(entry.backends)}: " * named
    state = bug.harm + ", known" * entry.is_known
    colour = "red" if bug.harm == "gross" and not entry.is_known else "yellow"
    line(out, f"{number}. {owner}{bug.cause} ({state}) in {entry.place}", 0, f"bold {colour}")
    for example in entry.examples:
        line(out, example, 3, "bold")
    if finding.cause in outline.TOLD_BY_DETAIL:
        line(out, entry.what, 3)
        line(out, f"{entry.extent}.", 3)
    else:
        line(out, f"{entry.what} {entry.extent}.".strip(), 3)
    if len(finding.regions) > 1 or finding.count > 1:
        for region in finding.regions[:_REGIONS]:
            line(out, outline.region_line(region), 5)
    if len(finding.regions) > _REGIONS:
        line(out, f"And {len(finding.regions) - _REGIONS} more.", 5)
    line(out, finding.advice, 3, "dim")
    for remark in outline.ways_out(entry.result) if is_last_of_result else ():
        line(out, remark, 3)
    if finding.worst_reproducer:
        command(out, finding.worst_reproducer, 3)


def _show_rows(out: Console, title: str, entries: list[Entry], named: bool, passed: bool) -> None:
    rows = [
        [
            entry.bug.harm + ", known" * (entry.is_known and not passed),
            *[some(entry.backends, 1).replace(" and ", " +").removesuffix(" more")] * named,
            entry.bug.cause,
            entry.bug.origin + f" +{len(entry.bug.ops) - 1}" * (len(entry.bug.ops) > 1),
            entry.brief_example,
        ]
        for entry in entries[:_ROWS]
    ]
    header = ["harm", *["backend"] * named, "cause", "operations", "worst case"]
    show_table(out, outline.Table(title, header, rows))
    if len(entries) > _ROWS:
        line(out, f"And {len(entries) - _ROWS} more.", 0)
