"""Right code for something else gets no verdict, and the user is told how to spell it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from halfcheck._core.batch import Batch, Sample
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._operations.kernels.built_in import BUILT_IN, kernel_of
from halfcheck._operations.kernels.checker import fits, judged_under
from halfcheck._operations.kernels.formula import parse
from halfcheck._operations.kernels.model import Model
from halfcheck._operations.kernels.rewriting import replaced


def _other_formulas(op: Op) -> Iterator[tuple[str, str]]:
    kernel = kernel_of(op)
    for other in map(parse, BUILT_IN.values()):
        is_alike = other.operands.items() <= kernel.operands.items()
        # A sum in place of a mean is a likely fault, and no other reading.
        is_mean = {other.name, kernel.name} == {"sum", "mean"}
        if is_alike and other.root.axes == kernel.root.axes and not is_mean:
            yield other.formula, f"it computes {op.source.name}_{other.name}, so bind it as that"
    if kernel.operands.get("w") == ("n",):
        formula = replaced(kernel.formula, "w", "1 + w")
        definition = replace(kernel, name="my_norm", formula=formula).definition
        yield formula, f"it multiplies by 1 + w. Define that with --kernel '{definition}'"


def _other_operands(case: Batch) -> Iterator[tuple[Batch, str]]:
    operands, arrays = case.operands, case.arrays
    for i, j in combinations(range(len(operands)), 2):
        if operands[i].shape == operands[j].shape:
            swapped = list(arrays)
            swapped[i], swapped[j] = arrays[j], arrays[i]
            names = f"{operands[i].name} and {operands[j].name}"
            yield Batch(operands, tuple(swapped)), f"it takes {names} in the other order"
    for i, operand in enumerate(operands):
        if len(operand.shape) == 2:
            transposed = arrays[i].reshape(1, *operand.shape[::-1]).swapaxes(1, 2)
            stored = f"{operand.name}[{','.join(operand.axes[::-1])}]"
            how = f"it takes {stored}. Define that by --kernel, with {operand.name}.T in EXPR"
            yield Batch(operands, (*arrays[:i], transposed, *arrays[i + 1 :])), how


def refuse_other_readings(op: Op, claimed: Model, easy: Sample) -> None:
    """`easy` is one call on normal random values."""
    if judged_under(op, claimed, easy).wrong.mean() < 0.5:
        return
    for precision in dict.fromkeys([claimed.intermediate, op.source.name]):
        model = replace(claimed, intermediate=precision)
        if fits(op, model, easy):
            return
        for formula, message in _other_formulas(op):
            if fits(op, replace(model, formula=formula), easy):
                raise HalfcheckError(message)
        for inputs, message in _other_operands(easy.inputs):
            if fits(op, model, replace(easy, inputs=inputs)):
                raise HalfcheckError(message)
