"""Dot products: what an audit costs beyond the code's own time."""

import time
from collections.abc import Iterator
from pathlib import Path

from common import Row, audited, show_chosen, warm_seconds

from halfcheck._core.claims import Claim
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.shape import Shape

HEADER = Path(__file__).parents[1] / "tests" / "data" / "dot.h"
OP, CASES = "bf16_dot_f32", (1 << 20) + (1 << 17)
CODES = {
    "dot": "a float32 chain",
    "dot_in_bfloat16": "a bfloat16 accumulator",
    "kahan": "Kahan's sum, which no model fits",
    "forgets_c": "a lost term",
}


def _own_seconds(code: str) -> float:
    """Of calls on as many cases, which are already made."""
    backend = audited(str(HEADER), OP, bind={OP: code})
    (op,) = backend.ops
    cases, evaluator = Cases(Shape.of(op), Claim(), 0), backend.bindings[OP].open(op)
    rows, start = cases.rows(0, cases.at_once), time.perf_counter()
    for _ in range(CASES // len(rows)):
        evaluator.evaluate(cases.shape.batch(rows))
    return time.perf_counter() - start


def audits() -> Iterator[Row]:
    for code, what in CODES.items():
        beyond = warm_seconds("audit", HEADER, f"--bind={OP}={code}") - _own_seconds(code)
        yield f"dot product, {what}: audit beyond its own time, s", beyond, "< 10"


if __name__ == "__main__":
    show_chosen([audits])
