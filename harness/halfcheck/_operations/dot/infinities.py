"""What a sum with one infinite term gives. Compensated sums give NaN, so that is only shown."""

import numpy as np

from halfcheck._core.arrays import is_nan
from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import HANDLING
from halfcheck._core.memory import Calls
from halfcheck._core.spec import Spec, Subject
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.causes import INFINITE_SUM_IS_NAN


def faults(spec: Spec, cases: Cases, subject: Subject) -> list[Counterexample]:
    shape = cases.shape
    if spec.claim.x_range or spec.claim.parameters or shape.operand.specials != "ieee":
        return []
    rows = shape.zeros(2)
    for row, term in zip(rows, (0, shape.length - 1), strict=True):
        row[[term, shape.length + term]] = shape.operand.max_finite + 1, shape.operand.one
    inputs = shape.batch(cases.adapted(rows))
    outputs = subject.call(Calls.one(inputs))
    if (
        outputs is None
        or not (nans := np.flatnonzero(is_nan(shape.result, outputs.arrays[0]))).size
    ):
        return []
    example = spec.checkers()[0].example(inputs[nans[:1]], outputs[nans[:1]])
    detail = "gives NaN for a sum with one infinite term"
    return [
        Counterexample(
            INFINITE_SUM_IS_NAN.name, detail, example, severity="permitted", input_set=HANDLING
        )
    ]
