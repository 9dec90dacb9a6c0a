"""The report in a terminal or a log. Everything is printed as Text, so none of it is markup."""

from io import StringIO

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from halfcheck._report import outline
from halfcheck._report.model import Report, Result
from halfcheck._report.values import printable

_LOG_WIDTH = 200
_STYLES = {"violation": "bold red", "permitted": "yellow", "unspecified": "dim"}


def console(**options: object) -> Console:
    made = Console(highlight=False, markup=False, emoji=False, **options)  # type: ignore[arg-type]
    if not made.is_terminal:
        made.width = _LOG_WIDTH
    return made


def as_text(report: Report) -> str:
    file = StringIO()
    show(report, console(file=file))
    return file.getvalue()


def show(report: Report, out: Console) -> None:
    results = outline.matrix(report)
    if results.rows:
        show_table(out, results, numeric=True)
        out.print(Text(outline.LEGEND, "dim"))
    advised: set[str] = set()
    for result in outline.noteworthy(report):
        out.print()
        _show_result(out, report, result, advised)
    for table in (
        *outline.nan_tables(report),
        outline.builds(report),
        outline.disagreements(report),
    ):
        if table.rows and not (table.title == "Disagreements" and len(report.build_groups) > 2):
            show_table(out, table)
    for title, lines in (
        ("Backends", outline.about(report)),
        ("Baseline", outline.baseline_lines(report)),
    ):
        if lines:
            out.print(Text(f"\n{title}", "bold"))
        for line in lines:
            _line(out, line, 2)
    out.print()
    for notice in report.notices:
        _line(out, notice, 0, "yellow" if notice.startswith("Warning") else "")
    out.print(verdict(report), soft_wrap=True)


def verdict(report: Report) -> Text:
    style = ("bold green", "bold red", "bold yellow")[report.exit_code]
    return Text(printable(report.verdict), style)


def _line(out: Console, text: str | Text, indent: int, style: str = "") -> None:
    line = Text(printable(text), style) if isinstance(text, str) else text
    if out.is_terminal:
        out.print(Padding(line, (0, 0, 0, indent), expand=False))
    else:
        out.print(Text(" " * indent) + line, soft_wrap=True)


def _show_result(out: Console, report: Report, result: Result, advised: set[str]) -> None:
    colour = "green" if not result.wrong else "yellow" if report.is_known(result) else "red"
    title = Text(f"{printable(result.backend)}  {result.op}  ", "bold")
    _line(out, title + Text(printable(outline.headline(report, result)), colour), 0)
    for remark in outline.remarks(result):
        _line(out, remark, 2)
    for finding in result.findings:
        is_violation = finding.severity == "violation"
        name = finding.cause + ("" if is_violation else f" ({finding.severity})")
        _line(
            out, Text(name, _STYLES[finding.severity]) + f"  {outline.extent(finding, result)}", 2
        )
        location = finding.witness.location
        if finding.cause in outline.TOLD_BY_DETAIL:
            _line(out, finding.detail, 4)
        elif location:
            _line(out, location, 4)
        _line(out, finding.witness.text, 4)
        if is_violation and finding.cause not in advised:
            advised.add(finding.cause)
            _line(out, finding.advice, 4, "dim")
        if is_violation and finding.reproducer:  # on one line, so that it can be pasted
            out.print(Text(f"    $ {printable(finding.reproducer)}", "cyan"), soft_wrap=True)


def _cell_style(text: str) -> str:
    return "green" if text.startswith("ok") else "dim" if text == "-" else "red"


def show_table(out: Console, table: outline.Table, numeric: bool = False) -> None:
    """A table of numbers that is too wide is split, so that no number is ever cut."""
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    pages: list[list[int]] = [[0]]
    for column in range(1, len(widths)):
        if (
            numeric
            and len(pages[-1]) > 1
            and sum(widths[i] + 1 for i in [*pages[-1], column]) > out.width
        ):
            pages.append([0])
        pages[-1].append(column)
    out.print(Text(f"\n{table.title}", "bold"))
    for page in pages:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for i in page:
            grid.add_column(
                Text(printable(table.header[i])),
                justify="right" if numeric and i else "left",
                overflow="fold",
            )
        for row in table.rows:
            if any(row[i] for i in page[1:]) or not numeric:
                styles = [_cell_style(row[i]) if numeric and i else "" for i in page]
                grid.add_row(
                    *(Text(printable(row[i]), s) for i, s in zip(page, styles, strict=True))
                )
        out.print(grid)
        if page is not pages[-1]:
            out.print()
