"""The device's shortcuts for pairs and triples, held to the general oracle on the host."""

from contextlib import closing
from dataclasses import replace

import pytest
from helpers import DATA, causes, result
from triples import edge_pairs

import halfcheck
from halfcheck import _commands
from halfcheck._core.claims import Claim
from halfcheck._core.inputs import SWEEP
from halfcheck._core.random import Strata
from halfcheck._operations.catalog import find
from halfcheck._oracle.cases.parts import Block
from halfcheck._oracle.cases.sweeps import SweptPart
from halfcheck._oracle.judge import Judge
from halfcheck._runner.audit import Audit
from halfcheck._runner.context import Context
from halfcheck._runner.settings import Settings
from halfcheck._runner.subject import Callee
from halfcheck._runner.work import Meter
from halfcheck._targets import loading, sources
from halfcheck._targets.request import Request

pytestmark = pytest.mark.gpu
INTRINSICS = sources.BUNDLED / "cuda.cuh"
WIDE = "__half2float(half_of({}))".format
HALVES, BRAINS = (", ".join(f"{of}({x})" for x in "abc") for of in ("half_of", "brain_of"))
FLOATS = ", ".join(map(WIDE, "abc"))
STRAY = " ^ ((a * 31 + b * 7 + {0}) % 4099 == 77)".format


@pytest.mark.parametrize(
    ("name", "text", "claim", "more"),
    [
        ("f16_mulAdd", f"__hfma({HALVES})", {}, {}),
        ("f16_mulAdd", f"__hfma({HALVES})", {"nan": "cuda"}, {"cflags": ["--use_fast_math"]}),
        ("bf16_mulAdd", f"__hfma({BRAINS})", {}, {"cflags": ["--use_fast_math"]}),
        ("bf16_mulAdd", f"__hfma({BRAINS})", {"rounding": "toward-zero"}, {}),
        ("f16_mulAdd", f"__half_as_ushort(__hfma({HALVES})){STRAY('c')}", {}, {}),
        ("f16_mulAdd", f"__float2half(fmaf({FLOATS}))", {}, {}),
        ("f16_mulAdd", f"__float2half_rz(__fmaf_rz({FLOATS}))", {}, {}),
        ("bf16_mulAdd", "twice(a, b, c)", {}, {}),
        ("bf16_mulAdd", "once(a, b, c)", {}, {}),
        ("f16_add", f"__half_as_ushort(__hadd(half_of(a), half_of(b))){STRAY(0)}", {}, {}),
        ("f16_lt", f"__hlt(half_of(a), half_of(b)){STRAY(0)}", {}, {}),
        ("bf16_ne", "__hne(brain_of(a), brain_of(b))", {}, {}),
        ("f16_max", f"__half_as_ushort(__hmax(half_of(a), half_of(b))){STRAY(0)}", {}, {}),
        ("f16_div", "__hdiv(half_of(a), half_of(b))", {}, {}),
        ("bf16_mul", "__hmul(brain_of(a), brain_of(b))", {}, {"cflags": ["--use_fast_math"]}),
        ("bf16_div", "__hdiv(brain_of(a), brain_of(b))", {}, {}),
    ],
)
def test_rows_give_the_counts_of_the_general_oracle(name, text, claim, more):
    op, target = find(name), DATA / "fused.h" if "(a, b, c)" in text else INTRINSICS
    loaded = loading.load_target(str(target), {"bind": {name: text}, "device": "cuda", **more})
    (backend,) = sources.prepare_all(loaded.sources, Request(ops=(name,), claim=Claim(**claim)), 2)
    assert not backend.errors
    majors = {pair if op.arity == 3 else pair >> 16 for pair in edge_pairs(op.source)}
    with closing(Context(Settings(depth="quick", jobs=1))) as context:
        audit = Audit(Callee(context, backend, op), Meter())
        audit.diagnose()
        job = audit.checker.model.job
        for i, major in enumerate(sorted(majors)):
            row = Block(Strata(major, 1), ((0, 65536),))
            row = replace(row, spans=((5, 40000), (40100, 25000))) if i % 4 == 3 else row
            piece = SweptPart(SWEEP, row, job)
            sample = audit.guard.evaluate(piece.batch()).sample
            slow = Judge(job).cases(sample.inputs.words, sample.got).counts()
            assert audit.guard.sweep(audit.checker, piece)[0] == slow, hex(major)


def test_triples_in_a_range_are_counted_as_on_the_host():
    options = {"bind": {"bf16_mulAdd": "twice"}, "x_range": [(-1.5, -1), (1e-9, 1e-8)]}
    report = halfcheck.audit(
        DATA / "fused.h", device=["cpu", "cuda"], depth="exhaustive", **options
    )
    host, device = (result(report, "bf16_mulAdd", name) for name in ("fused.h", "fused.h@cuda"))
    assert device.exhaustive and causes(device) == {"double-rounding"}
    assert (device.checked, device.wrong) == (host.checked, host.wrong)


def test_packed_triples_are_swept_too():
    settings = Settings(depth="exhaustive", shard=(16000, 65536))
    report = _commands.run(["cuda@packed"], _commands.Options(("f16_mulAdd",), settings=settings))
    found = result(report, "f16_mulAdd", "cuda@packed")
    assert (found.checked, found.wrong) == (2**32, 0)
