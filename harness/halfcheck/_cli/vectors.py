"""`halfcheck vectors`: golden files out, and verdicts on files that come back."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from halfcheck._cli import options as shared
from halfcheck._errors import printable

if TYPE_CHECKING:
    from halfcheck._core.inputs import Depth


@click.group()
def vectors() -> None:
    """Write golden files, and judge files of results, for code that halfcheck can't call."""


@vectors.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option(
    "--op", "ops", multiple=True, metavar="NAME", help="Globs; repeatable. Default: a common set."
)
@click.option(
    "--depth",
    type=click.Choice(["quick", "standard", "full"]),
    default="quick",
    help="Default: quick, the edge cases. The others add 2^20 or 2^24 cases, and range files.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**64 - 1), default=0, metavar="N", help="Of random cases."
)
@click.option("--count", type=click.IntRange(1), metavar="N", help="Only the N hardest cases.")
@click.option(
    "--as",
    "layout",
    type=click.Choice(["text", "ranges", "testfloat", "json", "npz", "c"]),
    default="text",
    help="Default: text.",
)
@click.option("--backend", default="reference", help="Write this bundled backend's results.")
@shared.formulas
@shared.claims
def generate(
    directory: Path,
    ops: tuple[str, ...],
    depth: "Depth",
    seed: int,
    count: int | None,
    layout: str,
    backend: str,
    **given: Any,
) -> None:
    """Write cases and their results into DIR, with a manifest of SHA-256 hashes."""
    from halfcheck._cli.progress import progress_display
    from halfcheck._core.words import plural
    from halfcheck._vectors.writing.generate import Order
    from halfcheck._vectors.writing.generate import generate as write

    if layout == "ranges":
        context = click.get_current_context()
        for name in ("depth", "seed"):
            if context.get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"a range file holds every input, so it takes no --{name}")
    with progress_display() as progress:
        claim, formulas = shared.claim_from(given), given["function"]
        order = Order(ops, claim, depth, seed, count, layout, backend, progress, formulas)
        written = write(directory, order)
    for path, entry in written:
        unit = "range" if entry.layout == "ranges" else "case"
        short = f" (all that --depth {depth} has)" if entry.count < (count or 0) else ""
        click.echo(f"{printable(str(path))}  {plural(entry.count, unit)}{short}")


@vectors.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--op",
    "ops",
    multiple=True,
    metavar="NAME",
    help="What files without a header hold; of the others, the ones to judge.",
)
@shared.flags
@click.option(
    "--columns",
    default="",
    metavar="NAMES",
    help="What each field, file, key or array is, such as -,x,result; - is one to ignore.",
)
@click.option(
    "--notation",
    default="",
    metavar="[COLUMN=]HOW",
    help="hex, binary or decimal for bit patterns, or value. Default: as the text shows.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**64 - 1),
    metavar="N",
    help="Of the edge cases that coverage is measured by. Default: the header's, or 0.",
)
@shared.reporting
@shared.formulas
@shared.claims
def verify(paths: tuple[str, ...], flags: bool, columns: str, notation: str, **given: Any) -> None:
    """Judge files of inputs and results, or folders of them. A PATH of - is standard input.

    For a file with no header, --op and the claims say what it holds. Files that hold one
    column each, such as a.mem b.mem sum.mem, are judged together.
    """
    from halfcheck._vectors.judging.verify import verify as judge

    names = columns.replace(",", " ").split()
    shared.judge_and_exit(
        given,
        lambda options: judge(
            paths, options, flags, names, given["function"], notation, given["seed"]
        ),
    )
