"""Operations and causes from outside the package work like those inside it."""

import sys

import numpy as np
import pytest
from helpers import DATA, ROOT, causes, finding, result
from new_operations.row_max import RowMax
from new_operations.shifts import Shifts

import halfcheck
from halfcheck._commands import Options
from halfcheck._core.causes import Stage, cause
from halfcheck._core.claims import Claim
from halfcheck._operations.arithmetic import Arithmetic
from halfcheck._operations.catalog import catalog, spec_classes
from halfcheck._vectors.judging.verify import verify
from halfcheck._vectors.writing.generate import Order, generate

OP = "u32_shift"
PROGRAM = """
import sys, numpy
cases = numpy.frombuffer(sys.stdin.buffer.read(), "<u4, u1")
sys.stdout.buffer.write((cases["f0"] >> cases["f1"] % 32).tobytes())
"""


@pytest.fixture(autouse=True)
def added():
    spec_classes().extend([Shifts, RowMax])
    catalog.cache_clear()
    yield
    del spec_classes()[-2:]
    catalog.cache_clear()


def test_c_is_audited_diagnosed_and_compared(tmp_path):
    codes = {"right": "count < 32 ? x >> count : 0", "wraps": "x >> count % 32"}
    (tmp_path / "halfcheck.toml").write_text(
        "".join(
            f'[[implementation]]\nname = "{name}"\ntarget = "<stdint.h>"\nbind.{OP} = "{code}"\n'
            for name, code in codes.items()
        )
    )
    report = halfcheck.audit(tmp_path, out=tmp_path)
    right, wraps = (result(report, OP, name) for name in codes)
    assert (right.status, causes(wraps)) == ("pass", {"count-wraps"})
    assert right.checked > 1 << 18
    assert report.disagreements[0].count == wraps.wrong
    found = finding(wraps, "count-wraps")
    x, count = (int(text, 16) for text in found.witness.inputs)
    assert [len(text) for text in found.witness.inputs] == [10, 4]
    assert found.witness.text == f"{x} >> {count} -> {x >> count % 32}, expected 0"
    assert "Test the count before you shift." in (tmp_path / "report.html").read_text()


def test_python_and_programs_get_each_operand_in_its_own_type(tmp_path):
    def function(x, count):
        assert (x.dtype, count.dtype) == (np.uint32, np.uint8)
        return x >> count

    assert halfcheck.audit(function, op=OP, depth="quick", jobs=1)
    (tmp_path / "shift.py").write_text(PROGRAM)
    program = f"{sys.executable} {tmp_path}/shift.py"
    report = halfcheck.audit(program, exec=True, op=OP, depth="quick", jobs=1)
    assert causes(result(report, OP)) == {"count-wraps"}


def test_its_vectors_are_written_and_judged(tmp_path):
    ((path, _),) = generate(tmp_path, Order((OP,), Claim(), count=100))
    assert "# columns: x count result" in path.read_text()
    assert verify([str(path)], Options()).results[0].checked == 100
    assert halfcheck.expected(OP, 0x80000000, 31) == 1


def test_a_cause_is_added_to_an_operation_of_the_package(monkeypatch):
    @cause("shader-rounding", "Follow IEEE 754.")
    def shader(op, claim):
        yield shader.step(
            "rounds ties away, and saturates",
            Stage.ROUNDING,
            rounding="nearest-away",
            overflow="saturate",
        )

    code = "to_half(isfinite(x) ? fminf(fmaxf(x, -65504), 65504) : x, TIES_AWAY)"
    monkeypatch.setattr(Arithmetic, "causes", [*Arithmetic.causes, shader])
    report = halfcheck.audit(DATA / "faults.h", bind={"f32_to_f16": code}, depth="quick", jobs=1)
    assert finding(report.results[0], "shader-rounding").advice == "Follow IEEE 754."
    assert causes(report.results[0]) == {"shader-rounding"}


ROW_MAX = """
#include <stddef.h>
#include <stdint.h>
static int rank(uint16_t x) { return x & 0x8000 ? -1 - (x & 0x7fff) : x; }
static uint16_t row_max(const uint16_t *x, int n) {
    uint16_t best = x[0];
    for (int i = 1; i < n; i++) if (rank(x[i]) > rank(best)) best = x[i];
    return best;
}
static void in_pairs(const uint16_t *x, uint16_t *y, size_t count) {
    for (size_t i = 0; i < count / 2 * 2; i++) y[i] = row_max(x + 16 * i, 16);
}
"""


def audit_rows(folder, code, **options):
    (folder / "max.h").write_text(ROW_MAX)
    return halfcheck.audit(folder / "max.h", bind={"f16_rowmax": code}, depth="quick", **options)


def test_an_operation_on_rows_is_audited_diagnosed_and_shrunk(tmp_path):
    assert audit_rows(tmp_path, "row_max").results[0].checked == 32 + 4096
    (found,) = audit_rows(tmp_path, "row_max(x, 15)", out=tmp_path).results
    assert causes(found) == {"skips-last"}
    assert found.findings[0].witness.inputs == ["0x0000*15,0x3c00"]
    assert "never looked at" in (tmp_path / "report.html").read_text()


def test_it_gets_the_calling_tests(tmp_path):
    (found,) = audit_rows(tmp_path, "in_pairs(x, y, count)").results
    assert causes(found) == {"result-not-written"}


def test_it_is_explained_and_has_vectors(tmp_path):
    assert halfcheck.expected("f16_rowmax", [0xBC00] * 15 + [0x8001]) == 0x8001
    ((path, _),) = generate(tmp_path, Order(("f16_rowmax",), Claim()))
    assert verify([str(path)], Options()).passed
    path.write_text(path.read_text().replace("3c00 3c00 exact", "3c00 0000 exact"))
    assert "skips-last" in causes(verify([str(path)], Options()).results[0])


def test_a_baseline_pins_it(tmp_path):
    baseline = tmp_path / "known.json"
    assert audit_rows(tmp_path, "row_max(x, 15)", baseline=baseline, update_baseline=True)
    assert not audit_rows(tmp_path, "row_max(x, 14)", baseline=baseline)


def test_the_architecture_page_shows_the_example_that_is_tested():
    example = (ROOT / "tests/new_operations/row_max/__init__.py").read_text()
    assert example in (ROOT / "docs/architecture.md").read_text()
