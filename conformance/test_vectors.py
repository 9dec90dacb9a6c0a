"""The published vectors, replayed on every bundled backend as a user's own test would."""

from pathlib import Path

import numpy as np
import pytest

from halfcheck._commands import Options
from halfcheck._core.arrays import is_nan
from halfcheck._core.batch import Batch
from halfcheck._operations.catalog import catalog
from halfcheck._oracle.rulebook import rulebook
from halfcheck._report import baseline
from halfcheck._vectors.header import claim_of
from halfcheck._vectors.judging.verify import verify
from halfcheck._vectors.writing.folder import read_manifest

VECTORS = Path(__file__).parent.parent / "vectors"
# No bundled backend takes blocks; tests/test_blocks_vectors.py replays those.
FILES = {n: e for n, e in read_manifest(VECTORS).files.items() if not catalog()[e.op].takes_rows}
PINNED = baseline.read(baseline.BUNDLED).entries


def load(name, op):
    """The operands in sort order, the results and the marks; of ranges, both ends."""
    lines = (VECTORS / name).read_text().splitlines()
    names = next(line.split()[2:] for line in lines if line.startswith("# columns:"))
    rows = [line.split() for line in lines if not line.startswith("#")]
    table = dict(zip(names, zip(*rows, strict=True), strict=True))
    if "first" in table:
        table = {key: 2 * column for key, column in table.items()} | {
            "x": table["first"] + table["last"]
        }
    operands = [port.name for port in op.sorted_inputs]
    values = np.array([[int(t, 16) for t in table[key]] for key in (*operands, "result")], "u8")
    return values[:-1], values[-1], np.array(table["match"])


@pytest.mark.operations(*sorted({entry.op for entry in FILES.values()}))
def test_only_known_deviations(backend, op, tmp_path):
    assert op.name not in backend.errors, backend.errors[op.name]
    claim = backend.claims[op.name]
    names = [
        name
        for name, entry in FILES.items()
        if entry.op == op.name
        and not (backend.case_limit and entry.layout == "ranges")  # slow, and their very source
        and rulebook(op, claim_of(entry.claim, name)).behaviours()[0]
        == rulebook(op, claim).behaviours()[0]
    ]
    if not names:
        pytest.skip(f"no published file is written for the claim {claim.stated()}")
    parts = zip(*(load(name, op) for name in names), strict=True)
    cases, wanted, marks = (np.concatenate(part, axis=-1) for part in parts)
    cases, wanted, marks = cases[:, marks != "any"], wanted[marks != "any"], marks[marks != "any"]
    got = backend.bindings[op.name].open(op).evaluate(Batch.of_words(op.inputs, cases)).words[0]
    kept = (got == wanted) | (marks == "varies") | (marks == "any-nan") & is_nan(op.result, got)

    pins = [p for e in PINNED if (e.backend, e.op) == (backend.name, op.name) for p in e.violations]
    known = {pin.cause for pin in pins} - {"undefined-behaviour"}
    if kept.all() and not known and op.kind not in ("min", "max"):
        return
    path = tmp_path / "results.npz"
    operands = op.in_call_order(cases)
    np.savez(path, result=got, **dict(zip(op.operand_names, operands, strict=True)))
    (result,) = verify([str(path)], Options((op.name,), claim)).results
    # Equality: a deviation that the published set misses is a fault of the set.
    assert {finding.cause for finding in result.violations} == known
    if not claim.stated() and op.kind not in ("min", "max"):
        assert result.wrong == np.count_nonzero(~kept)
