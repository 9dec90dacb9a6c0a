"""What every `Spec` must keep to. A new folder in `_operations` is tested here without a change."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from new_operations.row_max import RowMax
from new_operations.shifts import Shifts
from pydantic import TypeAdapter

from halfcheck._cli.explain.inputs import read_call
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import Checker
from halfcheck._core.claims import Claim
from halfcheck._core.counts import Counts
from halfcheck._core.formats import FORMATS
from halfcheck._core.function import Function
from halfcheck._core.inputs import Effort
from halfcheck._core.ops import MEMBER_INDEX
from halfcheck._core.spec import spec_of
from halfcheck._operations.catalog import as_claimed, causes, find, spec_classes


def examples():
    """The first and the last operation of each class, and those that only a claim makes."""
    for spec_class in [*spec_classes(), RowMax, Shifts]:
        ops = [op for fmt in FORMATS.values() for op in spec_class.operations(fmt)]
        yield from map(spec_of, dict.fromkeys(ops[:1] + ops[-1:]))
    claim = Claim(random_bits=4)
    yield spec_of(as_claimed(find("f32_to_bf16"), claim), claim)


@pytest.fixture(scope="module", params=list(examples()), ids=lambda spec: spec.op.name)
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def right(spec):
    """Some edge cases that have a specified result, with the reference's."""
    inputs = spec.edge_cases(Effort()).inputs
    inputs = inputs[:: len(inputs) // 48 + 1]
    inputs = inputs.with_ids(np.arange(len(inputs)) if inputs.ids is None else inputs.ids)
    outputs, specified, _ = spec.reference(inputs)
    return Sample(inputs, outputs)[slice(None) if specified is None else specified]


def spoiled(sample):
    """Flip the highest bit but one of every result."""
    *others, last = sample.outputs.arrays
    bits = sample.outputs.operands[-1].format.bits
    flipped = last ^ last.dtype.type(1 << max(bits - 2, 0))
    return replace(sample, outputs=Batch(sample.outputs.operands, (*others, flipped)))


class Spoiled(Function):
    def call(self, inputs, outputs=None):
        return spoiled(Sample(inputs, self.spec.reference(inputs).outputs)).outputs


def test_edge_cases_fit_the_operands(spec):
    inputs = spec.edge_cases(Effort()).inputs
    assert inputs.operands == (spec.op.inputs or MEMBER_INDEX)
    for operand, array in zip(inputs.operands, inputs.arrays, strict=True):
        assert array.shape == (len(inputs), *operand.shape)
        assert array.dtype.kind == "u"
        assert array.max() <= operand.format.mask
    assert spec.is_specified(spec.easy_case(inputs)).all()


def test_the_reference_passes(spec, right):
    checker = spec.diagnose(right, None).checker
    counts = checker.count(right)
    assert not checker.judge(right).wrong.any()
    assert counts.checked > 0
    assert counts.wrong == 0


def test_wrong_results_fail_with_a_known_cause_and_a_witness_that_explain_reads(spec, right):
    wrong = spoiled(right)
    checker = spec.diagnose(wrong, None).checker
    counts = checker.count(wrong)
    assert checker.judge(wrong).wrong.mean() > 0.3
    found = [each for each in checker.findings(counts).values() if each.severity == "violation"]
    assert sum(each.count for each in found) == counts.wrong > 0
    for finding in found:
        assert finding.cause in {*causes(), *(cause.name for cause in spec.causes)}
        words = finding.witness.array.operands if finding.witness.array else finding.witness.inputs
        assert len(read_call(spec.op, words, None, None).inputs) == 1


def test_counts_add_up_in_any_order(spec, right):
    wrong, checker = spoiled(right), spec.checkers()[0]
    whole, parts = checker.count(wrong), [checker.count(wrong[k::3]) for k in (2, 0, 1)]
    total = Counts.total(parts)
    assert (total.checked, total.cells, total.kept) == (whole.checked, whole.cells, whole.kept)


def test_a_checker_reaches_workers_and_shards_unchanged(spec, right):
    checker, adapter = spec.diagnose(spoiled(right), None).checker, TypeAdapter(Checker)
    assert pickle.loads(pickle.dumps(checker)) == checker
    stored = adapter.validate_json(adapter.dump_json(checker))
    assert stored.count(spoiled(right)) == checker.count(spoiled(right))


def test_input_sets_can_be_cut_anywhere_and_a_sweep_counts_just_their_cases(spec):
    checker, sets = spec.checkers()[0], spec.plan(Effort("standard", is_slow=True)).sets
    for whole in sets[:1] + sets[-1:]:
        assert sum(whole.piece(i, 7).size for i in range(7)) == whole.size
        piece = pickle.loads(pickle.dumps(whole.piece_at(whole.size // 3, 64)))
        halves = [half.batch() for i in range(2) if (half := piece.piece(i, 2)).size]
        if not spec.op.element:  # Its elements are cut, and then put into blocks anew.
            assert not Batch.joined(halves).differs_from(piece.batch()).any()
        function, inputs = Spoiled(spec.op), piece.batch()
        function.spec = spec
        listed = checker.count(Sample(inputs, function.evaluate(inputs)))
        assert checker.sweep(piece, function, None).cells == listed.cells


def test_the_id_of_the_cases_follows_them(spec):
    ids = [spec.cases_id(Effort(seed=seed)) for seed in (0, 0, 1)]
    assert ids[0] == ids[1]
    assert ids[0] != ids[2] or spec.plan(Effort()).exhaustive
