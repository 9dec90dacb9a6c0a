"""The Python side of the C in this folder."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.formats import BF16, F16, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.rules import ARITHMETIC, Kind, RoundingRules
from halfcheck._operations.arithmetic.screen import operand_values, screen_fields
from halfcheck._oracle.arrays import pointers
from halfcheck._oracle.job import AllowedNan, Job
from halfcheck._oracle.judge import Judge
from halfcheck._oracle.library import Oracle


class _Judge(Judge):
    def row(self, major: int | None, first: int, got: Results) -> bool:
        if major is None:
            results = self._ffi.from_buffer(got)
            self._oracle.unit("runs").judge_inputs(
                *self._into, first, len(got), results, got.itemsize
            )
        else:
            self.rows(np.array([major], np.uint64), first, got)
        return False

    def rows(self, majors: Words, first: int, got: Results) -> list[int]:
        rows = len(majors), *pointers(self._ffi, majors), first, len(got) // len(majors)
        self._oracle.unit("rows").judge_rows(
            *self._into, self._values, *rows, self._ffi.from_buffer(got)
        )
        return []

    def ranges(self, ends: Cases, got: Results) -> Self:
        return self._call(self._oracle.unit("runs").judge_ranges, ends, got)

    @cached_property
    def _values(self) -> Any:
        return self._ffi.from_buffer("float[]", self._oracle.row_table(self.job))


class RoundingOracle(Oracle):
    judge = _Judge
    shortcuts_know = frozenset(
        {"rounding", "overflow", "infinity", "flush_inputs", "flush_results", "nan"}
        | {"reading", "top_is_finite", "via_bits", "via_min_exponent", "subnormal_rounding"}
        | {"kept_bits", "guard_bits", "subnormal_kept_bits", "subnormal_guard_bits", "carry"}
        | {"underflow_wraps", "zero_below", "infinite_from", "nan_from", "zero_sign"}
        | {"nan_becomes", "nan_seen_bits", "nan_carry", "clamps_integers", "patches"}
        | {"invalid", "cancelling", "cancels_zeros_rightly"}
    )

    def check_limits(self, op: Op) -> None:
        limit = 16 if op.kind == Kind.DIV else 32
        if op.kind in ARITHMETIC and getattr(op.source, "fraction_bits", 64) >= limit:
            raise ValueError(f"the oracle's {op.kind} is exact for {limit} bits of precision only")

    def setup(self, job: Job) -> dict[str, Any]:
        permitted_nans = job.canonical_nan if job.allowed_nan == AllowedNan.ANY else (0, 0)
        return screen_fields(job.op, cast(tuple[RoundingRules, ...], job.chain), permitted_nans)

    def row_table(self, job: Job) -> NDArray[Any] | None:
        fmt = job.op.source
        if not (isinstance(fmt, FloatFormat) and job.op.arity > 1 and fmt.bits == 16):
            return None
        return operand_values(job.op, cast(tuple[RoundingRules, ...], job.chain))

    def kernels(self, op: Op) -> dict[str, str]:
        if not op.has_fast_ranges:
            return super().kernels(op)
        of = {F16: "half", BF16: "bfloat16"}.get(cast(FloatFormat, op.source), "another")
        rows = {"block": "sweep_inputs" if op.arity == 1 else f"sweep_rows_of_{of}"}
        # A GPU is always fast enough for all 2^32 floats, but integer inputs may need sampling.
        is_whole = isinstance(op.source, FloatFormat) and op.input_bits == 32
        return rows if is_whole else super().kernels(op) | rows


_FOLDER = Path(__file__).parent
ORACLE = RoundingOracle(Kind, RoundingRules, [_FOLDER, _FOLDER.with_name("floats")])
