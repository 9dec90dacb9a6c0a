"""`vectors verify` from start to finish."""

import codecs
import errno
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import cast

from halfcheck._build.platforms import widen_pipe
from halfcheck._commands import Options, finish
from halfcheck._core.claims import Claim
from halfcheck._core.report import BackendInfo, Report
from halfcheck._core.spec import spec_of
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import canonical, catalog, select
from halfcheck._report import output
from halfcheck._report.assemble import Run
from halfcheck._report.findings import findings
from halfcheck._runner.evidence import Evidence
from halfcheck._vectors.header import FORMAT, at_length, claim_of, with_operands
from halfcheck._vectors.judging.judge import Places, judge_file, key_of
from halfcheck._vectors.reading.batches import Reading, Wishes
from halfcheck._vectors.reading.column_files import Shape, are_columns, read_column_files, shape_of
from halfcheck._vectors.reading.spelling import parse_stated
from halfcheck._vectors.reading.structured import read_json, read_npz
from halfcheck._vectors.reading.text import read_text
from halfcheck._vectors.unused import refuse_flag_choices, refuse_unused
from halfcheck._vectors.writing.folder import MANIFEST

STDIN = "<stdin>"
_NOT_RESULTS = {".h": "a C header holds no results to judge", ".md": "it is documentation"}


def verify(
    paths: Sequence[str],
    options: Options,
    flags: bool = False,
    columns: Sequence[str] = (),
    formulas: tuple[str, ...] = (),
    notation: str = "",
    seed: int | None = None,
) -> Report:
    options.check()
    options.claim.require_one_result("a file")
    known = catalog((), formulas)
    named = [
        with_operands(known[name]).name for name in map(canonical, options.ops) if name in known
    ]
    ops = tuple(at_length(op, options.claim) for op in select(options.ops, known) if op.inputs)
    wishes = Wishes(ops, tuple(columns), flags, parse_stated(notation))
    if not flags:
        refuse_flag_choices(options.claim, "add --flags")
    run = Run("verify", seed=seed or 0, named_ops=named)
    places: dict[str, Places] = {}
    try:
        names = list(dict.fromkeys(_files(paths, run)))
        shapes = _column_shapes(names, wishes)
        sets = [names] if shapes else [[name] for name in names]
        with options.progress("files", len(sets)) as advance:
            for files in sets:
                with _read(files, shapes, wishes) as reading:
                    asked_for = files[0] in paths or files[0] == STDIN
                    places[reading.name] = _judge(reading, run, options, wishes, asked_for, seed)
                advance(1)
        if judged := [each.op for each in run.seen.evidence]:
            refuse_unused(options.claim, formulas, judged)
            if seed is not None and all((op.element or op).takes_rows for op in judged):
                raise HalfcheckError(f"--seed does not apply to {judged[0].name}")
    except KeyboardInterrupt:
        run.seen.interrupted = True
    return finish(run, options, partial(_point_at_lines, places, run))


def _shown(path: str | Path) -> str:
    """Return a path as valid text. Reports are UTF-8, and a file's name need not be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _files(paths: Sequence[str], run: Run) -> Iterator[str]:
    for name in paths:
        try:
            is_folder = name != "-" and Path(name).is_dir()
            found = sorted(Path(name).iterdir()) if is_folder else []
        except OSError as error:
            raise HalfcheckError(f"{_shown(name)}: {error.strerror}") from None
        files = []
        for path in (path for path in found if path.name != MANIFEST and path.name[0] != "."):
            if output.is_report(path):  # The folder may also be that of --out.
                continue
            if reason := "it is a folder" if path.is_dir() else _NOT_RESULTS.get(path.suffix):
                run.backends.append(BackendInfo(name=_shown(path), skipped=reason))
            else:
                files.append(str(path))
        if is_folder and not files:
            raise HalfcheckError(f"{_shown(name)}: the folder holds no file of vectors")
        yield from files if is_folder else [STDIN if name == "-" else name]


def _column_shapes(paths: list[str], wishes: Wishes) -> list[Shape]:
    """Return each file's shape if together they hold one set of cases, or else an empty list."""
    if len(paths) < 2 or len(wishes.ops) != 1:
        return []
    op = wishes.ops[0]
    shapes: dict[str, Shape] = {}
    # A pipe can be read only once, so it is taken to be like the files beside it.
    for path in (path for path in paths if not _is_pipe(path)):
        with _opened(path) as stream:
            name = _shown(path)
            is_bare = (
                _reader(name, stream) is read_text and FORMAT.encode() not in stream.peek().lower()
            )
            shapes[name] = shape_of(name, stream, op, len(wishes.columns)) if is_bare else "whole"
    like: Shape = next(iter(shapes.values()), "either")
    shapes = {name: shapes.get(name, like) for name in map(_shown, paths)}
    return list(shapes.values()) if are_columns(op, shapes) else []


def _is_pipe(path: str) -> bool:
    return path == STDIN or (os.path.exists(path) and not Path(path).is_file())  # noqa: PTH110


@contextmanager
def _read(paths: list[str], shapes: list[Shape], wishes: Wishes) -> Iterator[Reading]:
    """Read one whole file or, if `shapes` is given, a file for each column."""
    with ExitStack() as stack:
        streams = {_shown(path): stack.enter_context(_opened(path)) for path in paths}
        if shapes:
            yield read_column_files(streams, shapes, wishes)
        else:
            ((name, stream),) = streams.items()
            yield _reader(name, stream)(name, stream, wishes)


def _reader(
    name: str, stream: io.BufferedReader
) -> Callable[[str, io.BufferedIOBase, Wishes], Reading]:
    start = stream.peek(64).removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"PK\3\4"):
        return read_npz
    return read_json if start.startswith(b"{") or name.endswith(".json") else read_text


@contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    name = _shown(path)
    if name.endswith(".h"):
        raise HalfcheckError(f"{name}: {_NOT_RESULTS['.h']}; have the test print them as text")
    try:
        if name == STDIN and not sys.stdin:
            raise HalfcheckError(f"{name}: it is closed")
        file = sys.stdin.buffer if name == STDIN else Path(path).open("rb")  # noqa: SIM115
        with cast(io.BufferedReader, file) as stream:
            # A pipe's usual 64 KiB would make the batches small and slow.
            widen_pipe(stream, 1 << 20)
            yield stream
    except OSError as error:
        # The spool is the only file that is written.
        hint = "; set TMPDIR to a folder with room" if error.errno == errno.ENOSPC else ""
        raise HalfcheckError(f"{name}: {error.strerror or error}{hint}") from None


def _judge(
    reading: Reading, run: Run, options: Options, wishes: Wishes, asked_for: bool, seed: int | None
) -> Places:
    if options.ops and all(op.name != reading.op.name for op in wishes.ops):
        reason = "--op leaves out its operation"
        run.backends.append(BackendInfo(name=reading.name, skipped=None if asked_for else reason))
        if asked_for:
            run.seen.evidence.append(Evidence(reading.name, spec_of(reading.op), error=reason))
        return {}
    claim = Claim()
    if header := reading.header:
        claim = claim_of(header.claim, reading.name)
        seed = header.seed if seed is None else seed
    claim = claim.overridden_by(options.claim)
    evidence, places = judge_file(reading, claim, seed or 0, wishes.flags)
    if (misreading := reading.misreading()) and _has_failed(evidence):
        raise HalfcheckError(
            f"{misreading}. As read, the results are wrong, so there is no verdict"
        )
    if reading.spelling:
        evidence.warnings += reading.spelling.warnings()
    run.backends.append(BackendInfo(name=reading.name))
    run.seen.evidence.append(evidence)
    return places


def _has_failed(evidence: Evidence) -> bool:
    return any(each.severity == "violation" for each in findings(evidence))


def _point_at_lines(places: dict[str, Places], run: Run, report: Report) -> None:
    for evidence, result in zip(run.seen.evidence, report.results, strict=True):
        for witness in (each for finding in result.findings for each in finding.witnesses):
            if not witness.location:
                witness.location = places[result.backend].get(key_of(evidence.op, witness))
