"""What `scan --list` and `init` print."""

from pathlib import Path
from typing import Any

import click

from halfcheck import _scan
from halfcheck._cli.progress import log, progress_display
from halfcheck._commands import Options
from halfcheck._errors import HalfcheckError, printable
from halfcheck._report import searched, terminal
from halfcheck._runner.settings import Settings
from halfcheck._scan import setup


def show_candidates(folder: Path, given: dict[str, Any]) -> int:
    """Return the exit status."""
    if used := [key for key, value in given.items() if value]:
        raise HalfcheckError(f"--list runs nothing, so it takes no --{used[0].replace('_', '-')}")
    with progress_display() as progress:
        scan = _scan.listed(folder, progress)
    for candidate in scan.search.candidates:
        click.echo(printable(searched.place(scan.place(candidate))))
    scope = scan.searched()
    for line in [f"Searched {searched.scope(scope)}.", *searched.skipped(scope)]:
        log(line)
    if not scan.search.candidates:
        log("No candidate was found.")
    return 0 if scan.search.candidates else 2


def set_up(folder: Path, install: str | None, jobs: int | None) -> None:
    with progress_display() as progress:
        settings = Settings(jobs=jobs) if jobs else Settings()
        done = setup.write_all(
            folder, install, Options(settings=settings, progress=progress, log=log)
        )
    terminal.show_findings(done.report, terminal.console(), False)
    for line in done.lines:
        click.echo(printable(line))
