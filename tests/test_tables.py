"""Whole output tables against digests measured on the original headers and on SoftFloat."""

import hashlib

import numpy as np
import pytest
from helpers import TRUTH, causes, result
from internals import bundled, table_digest

from halfcheck import _commands
from halfcheck._core.encoding import Encoding
from halfcheck._operations.arithmetic.ranges import ranges
from halfcheck._operations.catalog import find
from halfcheck._runner.settings import Settings

TABLES = [
    pytest.param(name, op, marks=[pytest.mark.slow] * (find(op).input_bits > 16))
    for name, ops in TRUTH["backends"].items()
    for op in ops
    if name != "cuda"
]


@pytest.mark.parametrize(("name", "op"), TABLES)
def test_a_bundled_backend_has_the_originals_table_and_counts(name, op):
    backend, facts = bundled(name, op), dict(TRUTH["backends"][name][op])
    if backend.skipped:
        pytest.skip(backend.skipped)
    assert table_digest(backend, op) == facts.pop("sha256")
    report = _commands.run([name], _commands.Options((op,), settings=Settings("full")))
    found = result(report, op)
    assert found.exhaustive and "unexplained" not in causes(found)
    assert found.model_dump(include=set(facts)) == facts


@pytest.mark.slow
@pytest.mark.parametrize("rounding", TRUTH["reference_f32_to_f16"])
def test_the_reference_has_softfloats_table(rounding):
    digest = hashlib.sha256()
    for first, last, bits, _ in ranges(find("f32_to_f16"), Encoding(rounding)):
        for start in range(first, last + 1, 1 << 20):
            digest.update(np.full(min(1 << 20, last + 1 - start), bits, "<u2"))
    assert digest.hexdigest() == TRUTH["reference_f32_to_f16"][rounding]
