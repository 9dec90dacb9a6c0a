"""Helpers that use only the public surface. The others are in internals.py."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(__file__).parent / "data"
TRUTH = json.loads((DATA / "truth.json").read_text())

needs_any_bytes_in_names = pytest.mark.skipif(
    sys.platform == "darwin", reason="macOS refuses a file name that is not UTF-8"
)


def halfcheck(*arguments, **options):
    command = [sys.executable, "-m", "halfcheck", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=550, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def result(report, op, backend=None):
    (found,) = (r for r in report.results if r.op == op and backend in (None, r.backend))
    return found


def causes(found):
    return {finding.cause for finding in found.violations}


def finding(found, cause):
    (only,) = (each for each in found.findings if each.cause == cause)
    return only


def disagreement(report, op, *backends):
    (only,) = (d for d in report.disagreements if (d.op, set(d.backends)) == (op, set(backends)))
    return only


def rules_of(op):
    """Only test_builds.py takes this from here. The late import keeps this module public."""
    import internals

    return internals.rules_of(op)
