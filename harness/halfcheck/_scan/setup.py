"""`init`: the files that make CI audit what a scan found."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import tomli_w

from halfcheck import _scan
from halfcheck._commands import Options
from halfcheck._core.report import Report
from halfcheck._core.words import plural
from halfcheck._core.writing import is_present
from halfcheck._errors import HalfcheckError
from halfcheck._report import bug_list, searched
from halfcheck._targets.config import VERSION

_CONFIG, _BASELINE, _WORKFLOW = (
    "halfcheck.toml",
    "halfcheck-baseline.json",
    ".github/workflows/halfcheck.yml",
)
_ASK = "give --install with a source that pip takes, such as git+URL@COMMIT"
_WORKFLOW_TEXT = """\
name: halfcheck
on: [push, pull_request]
permissions:
  contents: read
jobs:
  halfcheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: {install}
      - run: halfcheck audit
        working-directory: {folder}
"""


class Written(NamedTuple):
    report: Report
    lines: list[str]  # They tell the user what was written, and what to do next.


def _git(folder: Path, *words: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def _public(url: str) -> str:
    """Return a URL that pip takes, without a password or a token."""
    if "://" not in url:  # It is a folder, or is spelled user@host:path.
        return Path(url).as_uri() if url.startswith("/") else f"ssh://{url.replace(':', '/', 1)}"
    parts = urlsplit(url)
    return (
        url
        if parts.scheme == "ssh"
        else parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    )


def own_source() -> str:
    """Say where this copy came from, pinned to a commit or a hash. pip recorded that (PEP 610)."""
    try:
        recorded = json.loads(
            metadata.distribution("halfcheck").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        recorded = {}
    url = recorded.get("url") or Path(__file__).parents[3].as_uri()
    if vcs := recorded.get("vcs_info"):
        return f"{vcs['vcs']}+{_public(url)}@{vcs['commit_id']}"
    if digest := recorded.get("archive_info", {}).get("hashes", {}).get("sha256"):
        return f"{_public(url)}#sha256={digest}"
    folder = Path(unquote(urlsplit(url).path))
    is_own_checkout = _git(folder, "ls-files", "harness/halfcheck/__init__.py")
    if (
        url.startswith("file:")
        and is_own_checkout
        and (commit := _git(folder, "rev-parse", "HEAD"))
    ):
        return f"git+{_public(_git(folder, 'remote', 'get-url', 'origin') or url)}@{commit}"
    raise HalfcheckError(f"can't tell where this copy of halfcheck came from; {_ASK}")


def _yaml(text: str) -> str:
    if "${{" in text or not text.isprintable():
        raise HalfcheckError(f"{text!r} can't stand in a workflow")
    return json.dumps(text, ensure_ascii=False)


def _config(scan: _scan.Scan) -> str:
    head = tomli_w.dumps({"version": VERSION, "baseline": _BASELINE, "depth": "quick"})
    entries = []
    for impl in scan.implementations:
        keys = {"name": impl.name, **_scan.keys_of(impl), "claim": impl.claim.stated()}
        tables = {key: keys.pop(key) for key in ("bind", "claim")}
        lines = [tomli_w.dumps(keys)]
        for name, table in tables.items():
            assert isinstance(table, dict)
            lines += [f"{name}.{tomli_w.dumps({key: value})}" for key, value in table.items()]
        entries.append(f"\n[[implementation]]\n{''.join(lines)}")
    return (
        f"# `halfcheck audit` checks these functions as they then stand.\n{head}{''.join(entries)}"
    )


def write_all(folder: Path, install: str | None, options: Options) -> Written:
    """It writes all three files or none, and never over one that is there."""
    root = folder.resolve()
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    paths = folder / _CONFIG, folder / _BASELINE, (folder if top == root else top) / _WORKFLOW
    for path in filter(is_present, paths):
        raise HalfcheckError(f"{path} is there already, and init overwrites nothing; move it away")
    source = install or own_source()
    if ":" not in source and "/" not in source:
        raise HalfcheckError(
            f"pip would look {source!r} up in an index, where it is not ours; {_ASK}"
        )
    command, place = f"python -m pip install -- {shlex.quote(source)}", str(root.relative_to(top))
    workflow = _WORKFLOW_TEXT.format(install=_yaml(command), folder=_yaml(place))

    scan = _scan.identified(folder, options)
    with tempfile.TemporaryDirectory() as scratch:
        baseline = Path(scratch, _BASELINE)
        report = _scan.audit(scan, replace(options, baseline=baseline, update_baseline=True))
        if not report.passed:
            reasons = map(
                searched.not_judged, report.searched.not_judged if report.searched else []
            )
            raise HalfcheckError("\n".join([f"nothing was written. {report.verdict}", *reasons]))
        texts = _config(scan), baseline.read_text("utf-8"), workflow
    _create(dict(zip(paths, texts, strict=True)))

    report.baseline = None  # To the user, the bugs are all new.
    bugs = plural(len(bug_list.entries(report)), "known bug")
    lines = [f"Wrote {', '.join(map(str, paths))}."]
    lines.append(
        f"Commit them. `halfcheck audit` now passes with {bugs}, and fails on any change to that."
    )
    if "file:" in source or source.startswith("/"):
        lines.append(
            f"Warning: GitHub can't reach {source}, so put a public URL into the workflow."
        )
    return Written(report, lines)


def _create(texts: dict[Path, str]) -> None:
    made: list[Path] = []
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                made.append(path)
                file.write(text)
    except OSError as error:
        for path in made:
            path.unlink()
        raise HalfcheckError(f"can't write {error.filename}: {error.strerror}") from None
