"""report.md, for a pull-request comment or a job summary."""

import re

from halfcheck._report import outline
from halfcheck._report.model import Report, Result
from halfcheck._report.values import printable

LIMIT = 60_000  # GitHub refuses a comment of more than 65,536 characters


def _text(text: str) -> str:
    """Escaped so that it is no markup, no link and no mention."""
    escaped = re.sub(
        r"[\\`*\[\]|#~!$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", printable(text)
    )
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"(?<!\w)@|:(?=//)", r"\g<0>&#8203;", escaped).replace("\n", "<br>")


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(printable(text).splitlines())} {fence}"


def _table(table: outline.Table, align: str = "---") -> str:
    if not table.rows:
        return ""
    rule = "| --- |" + f" {align} |" * (len(table.header) - 1)
    header, *rows = (f"| {' | '.join(map(_text, row))} |" for row in [table.header, *table.rows])
    return "\n".join([f"### {_text(table.title)}", "", header, rule, *rows])


def _list(title: str, lines: list[str]) -> str:
    return "\n".join([f"### {title}", "", *(f"- {_text(line)}" for line in lines)]) if lines else ""


def _result(report: Report, result: Result) -> str:
    lines = [
        f"#### {_text(f'{result.backend} {result.op}: {outline.headline(report, result)}')}",
        "",
    ]
    lines += [" ".join(map(_text, outline.remarks(result))), ""]
    for finding in result.findings:
        extent = _text(outline.extent(finding, result))
        lines.append(f"- **{finding.cause}** ({finding.severity}): {extent}")
        details = [finding.witness.text, finding.witness.location]
        if finding.severity == "violation":
            details += [finding.detail, finding.advice]
        lines += [f"  - {_text(detail)}" for detail in details if detail]
        lines += [f"  - {_code(finding.reproducer)}"] if finding.reproducer else []
    return "\n".join(lines)


def render(report: Report) -> str:
    results = sorted(outline.noteworthy(report), key=lambda r: not r.wrong or report.is_known(r))
    blocks = [
        f"## halfcheck: {_text(report.verdict)}",
        _list("Baseline", outline.baseline_lines(report)),
        _table(outline.matrix(report), "---:"),
        _text(outline.LEGEND),
        _table(outline.builds(report)),
        *map(_table, outline.nan_tables(report)),
        _list("Not run", outline.not_run(report)),
        _list("Backends", outline.about(report)),
        _table(outline.disagreements(report)),
        "### Findings" * bool(results),
        *(_result(report, result) for result in results),
    ]
    kept, room = [], LIMIT
    for block in filter(None, blocks):
        if len(block) + 2 <= room:
            kept.append(block)
            room -= len(block) + 2
    if left_out := len(list(filter(None, blocks))) - len(kept):
        kept.append(f"{left_out} more sections don't fit in a comment; see report.html.")
    return "\n\n".join(kept) + "\n"
