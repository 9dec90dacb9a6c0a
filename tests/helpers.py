"""Shared by the tests of `run` and `audit`."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from halfcheck._core.catalog import find
from halfcheck._core.claims import Claim
from halfcheck._targets import sources
from halfcheck._targets.prepare import Request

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


def bundled(name, op):
    backends = sources.bundled_backends([name], Request(ops=(op,)), 2)
    return next(backend for backend in backends if backend.name == name)


def table_digest(backend, name):
    """SHA-256 of every result, as data/truth.json describes."""
    op, digest = find(name), hashlib.sha256()
    evaluator = backend.recipes[name].open(op)
    if op.input_bits == 16:
        return hashlib.sha256(evaluator.evaluate(np.arange(65536, dtype="u8")[None])).hexdigest()
    for start in range(0, 1 << 32, 1 << 20):
        if op.arity == 1:
            got = evaluator.evaluate_rows(None, start, 1 << 20)
        else:
            got = evaluator.evaluate_rows(np.arange(16, dtype="u8") + (start >> 16), 0, 65536)
            got = got.astype("<u2", copy=False)
            got[got & 0x7FFF > 0x7C00] = 0x7E00
        digest.update(got)
    return digest.hexdigest()


def reference(op, operands, **rules):
    """The pure Python answer, under the family's default rules but for these."""
    return op.family.reference(op, operands, op.family.rules(**rules))


def edge_cases(op, claim=None):
    return op.family.edge_cases(op, claim or Claim(), 0).cases
