"""A family and a cause from outside the package work like those inside it."""

import sys

import numpy as np
import pytest
from helpers import DATA, causes, finding, result
from toy_family import Shifts

import halfcheck
from halfcheck._commands import Options
from halfcheck._core.catalog import catalog, families, register
from halfcheck._core.causes import Stage, cause
from halfcheck._core.claims import Claim
from halfcheck._vectors.judging.verify import verify
from halfcheck._vectors.writing.generate import Order, generate

OP = "u32_shift"
PROGRAM = """
import sys, numpy
cases = numpy.frombuffer(sys.stdin.buffer.read(), "<u4, u1")
sys.stdout.buffer.write((cases["f0"] >> cases["f1"] % 32).tobytes())
"""


@pytest.fixture
def shifts():
    register(Shifts())
    yield
    del families()["shifts"]
    catalog.cache_clear()


def test_c_is_audited_diagnosed_and_compared(shifts, tmp_path):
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


def test_python_and_programs_get_each_operand_in_its_own_type(shifts, tmp_path):
    def function(x, count):
        assert (x.dtype, count.dtype) == (np.uint32, np.uint8)
        return x >> count

    assert halfcheck.audit(function, op=OP, depth="quick", jobs=1)
    (tmp_path / "shift.py").write_text(PROGRAM)
    program = f"{sys.executable} {tmp_path}/shift.py"
    report = halfcheck.audit(program, exec=True, op=OP, depth="quick", jobs=1)
    assert causes(result(report, OP)) == {"count-wraps"}


def test_its_vectors_are_written_and_judged(shifts, tmp_path):
    ((path, _),) = generate(tmp_path, Order((OP,), Claim(), count=100))
    assert "# columns: x count result" in path.read_text()
    assert verify([str(path)], Options()).results[0].checked == 100
    assert halfcheck.expected(OP, 0x80000000, 31) == 1


def test_a_cause_is_added_to_a_family_of_the_package(monkeypatch):
    @cause("shader-rounding", "Follow IEEE 754.")
    def shader(op, claim):
        yield shader.step(
            "rounds ties away, and saturates",
            Stage.ROUNDING,
            rounding="nearest-away",
            overflow="saturate",
        )

    code = "to_half(isfinite(x) ? fminf(fmaxf(x, -65504), 65504) : x, TIES_AWAY)"
    family = families()["rounding"]
    monkeypatch.setattr(type(family), "causes", [*family.causes, shader])
    report = halfcheck.audit(DATA / "faults.h", bind={"f32_to_f16": code}, depth="quick", jobs=1)
    assert finding(report.results[0], "shader-rounding").advice == "Follow IEEE 754."
    assert causes(report.results[0]) == {"shader-rounding"}
