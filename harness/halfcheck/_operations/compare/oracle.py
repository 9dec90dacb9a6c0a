"""The Python side of the C in this folder."""

from typing import Any

from halfcheck._core.arrays import Results
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.compare.rules import CHOICES, Comparing, OrderingRules
from halfcheck._operations.floats.rules import Reading
from halfcheck._oracle.job import Job
from halfcheck._oracle.judge import Judge
from halfcheck._oracle.library import Oracle


class _Judge(Judge):
    def row(self, major: int | None, first: int, got: Results) -> bool:
        assert major is not None
        first, got = self._whole_groups(major, first, got)
        self._oracle.unit("rows").judge_pairs(
            *self._into, major, first, len(got), self._ffi.from_buffer(got)
        )
        return False


class OrderingOracle(Oracle):
    judge = _Judge
    shortcuts_know = frozenset(
        {"rounding", "infinity", "flush_inputs", "nan", "reading", "top_is_finite", "zero_sign"}
        | {"unordered", "tie", "comparing", "tests_first", "tests_second", "tests_zeros"}
        | {"equal_is_flipped"}
    )

    def setup(self, job: Job) -> dict[str, Any]:
        fmt, model = job.op.source, job.chain[-1]
        assert isinstance(fmt, FloatFormat) and isinstance(model, OrderingRules)
        lowest = fmt.min_normal if model.flush_inputs or model.reading != Reading.RIGHT else 1
        orders_values = model.comparing not in (
            Comparing.UNSIGNED,
            Comparing.SIGNED,
            Comparing.MAGNITUDES,
        )
        orders_values &= not model.equal_is_flipped
        sees_nans = model.comparing == Comparing.RIGHT and not model.top_is_finite
        is_plain = sees_nans and job.op.kind not in CHOICES
        return {
            "lowest": lowest,
            "count": (fmt.max_finite + 1 - lowest) * orders_values,
            "last_number": (fmt.infinity or fmt.max_finite) if is_plain else fmt.sign_bit - 1,
        }

    def kernels(self, op: Op) -> dict[str, str]:
        return {"block": "sweep_pairs"} if op.input_bits == 32 else super().kernels(op)
