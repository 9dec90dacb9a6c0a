"""Shared by the tests of `run` and `audit`."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from halfcheck._core.batch import Batch
from halfcheck._operations.catalog import find
from halfcheck._oracle.rulebook import rulebook
from halfcheck._targets import sources
from halfcheck._targets.request import Request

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
    evaluator = backend.bindings[name].open(op)
    if op.input_bits == 16:
        return hashlib.sha256(results(evaluator, np.arange(65536, dtype="u8")[None])).hexdigest()
    for start in range(0, 1 << 32, 1 << 20):
        if op.arity == 1:
            got = evaluator.evaluate_range(None, start, 1 << 20)
        else:
            got = evaluator.evaluate_range(np.arange(16, dtype="u8") + (start >> 16), 0, 65536)
            got = got.astype("<u2", copy=False)
            got[got & 0x7FFF > 0x7C00] = 0x7E00
        digest.update(got)
    return digest.hexdigest()


def reference(op, operands, **rules):
    """The pure Python answer, under the default rules but for these."""
    return rulebook(op).answer(operands, rules_of(op)(**rules))


def edge_cases(op, claim=None):
    return rulebook(op, claim).listed(0).cases


def rules_of(op):
    """The class of the operation's rules."""
    return type(rulebook(op).behaviours()[0])


def results(function, cases):
    """Run an opened binding on an array of words."""
    return function.evaluate(Batch.of_words(function.op.inputs, cases)).arrays[0]
