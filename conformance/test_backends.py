"""Every bundled backend on every operation that it has, against the bundled baseline."""

import pytest

from halfcheck._core.ops import Op
from halfcheck._core.report import Report
from halfcheck._targets.backend import Backend


@pytest.mark.operations("*")
def test_as_in_the_baseline(backend: Backend, op: Op, quick_report: Report) -> None:
    key = backend.name, op.name
    (result,) = (r for r in quick_report.results if (r.backend, r.op) == key)
    if result.status == "skipped":
        pytest.skip(f"{backend.name}: {result.reason}")
    assert result.status != "error", result.reason
    assert result.checked and result.complete

    changes = [c.text for c in quick_report.baseline.changes if (c.backend, c.op) == key]
    witnesses = [finding.witness.text for finding in result.violations]
    assert not changes, "\n".join(changes + witnesses)
    assert quick_report.is_known(result) == (result.status == "fail")


def test_the_run_passes(quick_report: Report) -> None:
    assert quick_report.passed, quick_report.verdict
