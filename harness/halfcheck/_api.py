"""The Python API."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from halfcheck import _commands
from halfcheck._core.batch import Batch
from halfcheck._core.claims import (
    MAX_LENGTH,
    OPTIONS,
    AccumulatorClaim,
    BlockNanClaim,
    Claim,
    InfinityClaim,
    IntegerInexactClaim,
    IntegerOverflowClaim,
    MinMaxClaim,
    NanClaim,
    OverflowClaim,
    RoundingClaim,
    ScaleRuleClaim,
    SubnormalsClaim,
    TininessClaim,
)
from halfcheck._core.inputs import Depth
from halfcheck._core.ops import Op, Operand
from halfcheck._core.report import Report
from halfcheck._core.spec import spec_of
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import as_claimed, catalog, find
from halfcheck._report import shards, terminal
from halfcheck._runner.settings import Settings
from halfcheck._targets import loading, usage
from halfcheck._targets.claim_usage import unused_claims
from halfcheck._targets.config import Definitions, StatedClaim, validated

__all__ = ["Report", "assert_conforms", "audit", "expected", "read_report"]

StrPath = str | PathLike[str]
Function = Callable[..., Any]
Formulas = str | Sequence[str] | Mapping[str, str]
# These say which results pass, and leave the reference's own result as it is.
_ONLY_FOR_JUDGING = {
    *("n-range", "d-range", "x-range", "ulp", "abs-error", "accumulator", "intermediate"),
    *("shape", "flags", "tininess", "integer-inexact"),
}


class ClaimOptions(TypedDict, total=False):
    """The fields of `Claim` as callers may pass them. Only type checkers read this."""

    rounding: RoundingClaim
    overflow: OverflowClaim
    integer_overflow: IntegerOverflowClaim
    infinity: InfinityClaim
    subnormals: SubnormalsClaim
    nan: NanClaim
    minmax: MinMaxClaim
    n_range: tuple[int, int] | Sequence[tuple[int, int]]
    d_range: tuple[int, int] | Sequence[tuple[int, int]]
    x_range: tuple[float, float] | Sequence[tuple[float, float]]
    scale_rule: ScaleRuleClaim
    block_nan: BlockNanClaim
    tensor_scale: float
    group: int
    zero_point: int
    ulp: float
    abs_error: float
    random_bits: int
    flags: bool
    tininess: TininessClaim
    integer_inexact: IntegerInexactClaim
    length: int | Sequence[int]
    accumulator: AccumulatorClaim
    intermediate: AccumulatorClaim
    eps: float
    shape: str | Sequence[str] | Mapping[str, str | int | Sequence[int]]
    parameters: str | Mapping[str, str | int]
    allow: str | Sequence[str]
    in_place: bool


class ExpectedOptions(ClaimOptions, total=False):
    function: Formulas
    kernel: Formulas


class AuditOptions(ClaimOptions, total=False):
    """The options of `halfcheck audit`, under the same names."""

    op: str | Sequence[str]
    bind: Mapping[str, str]
    function: Formulas
    kernel: Formulas
    type: str
    format: str
    divider: str
    setup: str
    shim: str
    lift: bool
    assume: Sequence[str]
    exec: bool
    scalar: bool
    array: bool
    lanes: int
    lane_bits: int
    align: int
    tensors: Literal["torch", "jax", "cupy", "numpy"]
    python: StrPath
    latency: int
    interval: int
    compile_commands: StrPath
    include: Sequence[str]
    define: Sequence[str]
    cxx: str
    cflags: str | Sequence[str]
    runner: str | Sequence[str]
    device: Literal["cpu", "cuda"] | Sequence[Literal["cpu", "cuda"]]
    matrix: bool
    against: str
    depth: Depth
    seed: int
    jobs: int
    timeout: float
    cluster: str
    resume: bool
    verbose: bool
    out: StrPath
    baseline: StrPath
    update_baseline: bool


class _Checked(BaseModel):
    claim: StatedClaim
    depth: Depth | None = None
    seed: int | None = Field(None, ge=0, lt=2**64)
    jobs: int | None = Field(None, ge=1, le=1024)
    timeout: float | None = Field(None, gt=0, le=86400)
    cluster: str | None = Field(None, min_length=1)
    resume: bool | None = None
    verbose: bool | None = None
    out: Path | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    matrix: bool = False
    against: str | None = None


class _Defined(BaseModel):
    function: Definitions = []
    kernel: Definitions = []


def _take(given: dict[str, Any]) -> _Checked:
    """Remove and check the options that are not about the implementation."""
    claim = {key: given.pop(key) for key in OPTIONS if key in given}
    rest = {key: given.pop(key) for key in _Checked.model_fields if key in given}
    return validated(_Checked, {**rest, "claim": claim}, "")


def audit(target: StrPath | Function, **options: Unpack[AuditOptions]) -> Report:
    """Judge a target of `halfcheck audit`, or a function that computes the operation `op`.

    Raises HalfcheckError for bad usage. Anything else is in the report.
    """
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key in ("python", "compile_commands"):
        if isinstance(given.get(key), PathLike):
            given[key] = fspath(given[key])
    op = given.pop("op", ())
    ops = (op,) if isinstance(op, str) else tuple(op)
    checked = _take(given)
    if callable(target):
        if len(ops) != 1:
            raise HalfcheckError('a function needs the one operation it computes: op="f32_to_f16"')
        if "bind" in given:
            raise HalfcheckError("`bind` is for a file or a module; a function is its own binding")
        given["bind"], name = {ops[0]: target}, getattr(target, "__name__", "function")
    else:
        name = fspath(target)
    loaded = loading.load_target(name, given, checked.matrix)
    chosen = {**loaded.defaults, **checked.model_dump(exclude={"claim"}, exclude_none=True)}
    settings = {f.name: chosen[f.name] for f in fields(Settings) if f.name in chosen}
    shared = _commands.Options(
        ops,
        checked.claim,
        Settings(**settings),
        checked.out,
        chosen.get("baseline"),
        checked.update_baseline,
        log=logging.getLogger("halfcheck").warning,
    )
    report = _commands.audit(loaded, shared, checked.against)
    if chosen.get("verbose"):
        terminal.show_findings(report, terminal.console(), True)
    if report.partial:
        raise KeyboardInterrupt
    return report


def assert_conforms(target: StrPath | Function, **options: Unpack[AuditOptions]) -> Report:
    """As `audit`, but raises AssertionError with the diagnosis unless the verdict is a pass."""
    __tracebackhide__ = True
    report = audit(target, **options)
    if not report.passed:
        raise AssertionError(f"{report.verdict}\n{terminal.as_text(report)}")
    return report


@overload
def expected(op: str, *operands: int, **claim: Unpack[ExpectedOptions]) -> int | None: ...
@overload
def expected(op: str, *operands: int | Sequence[int], **claim: Unpack[ExpectedOptions]) -> Any: ...
def expected(op: str, *operands: Any, **claim: Unpack[ExpectedOptions]) -> Any:
    """The reference's result, or None where there is none. All values are bit patterns.

    A quantizer takes a block and gives (scale, codes). A decoder takes those, and gives a list.
    A dot product takes a, b and c, and a kernel nested lists in the shapes of its operands.
    """
    given = dict(claim)
    stated_formulas = {key: own for key in _Defined.model_fields if (own := given.pop(key, None))}
    defined = validated(_Defined, stated_formulas, "") if stated_formulas else None
    formulas, kernels = (defined.function, defined.kernel) if defined else ([], [])
    if others := [key for key in given if key not in OPTIONS]:
        raise HalfcheckError(f"{others[0]} is not a claim")
    stated = _take(given).claim.require_one_result("expected()") if given else Claim()
    operation = as_claimed(find(op, catalog((), tuple(formulas), tuple(kernels))), stated)
    if stated.parameters and not spec_of(operation).uses("parameters"):
        raise HalfcheckError(f"parameters are for a dot product, and {op} is none")
    if claim:
        _warn_of_ignored(operation, stated, tuple(formulas))
    if operands and not stated.group and spec_of(operation).uses("group"):
        size = min(max(np.array(operands[0], object).size, 2), MAX_LENGTH)
        operation = as_claimed(operation, replace(stated, group=size))
    if operands and not stated.length and spec_of(operation).uses("length"):
        length = min(max(np.array(operands[0], object).size, 1), MAX_LENGTH)
        operation = as_claimed(operation, replace(stated, length=length))
    if operation.sizes:
        shapes = (np.array(each, object).shape for each in operands)
        pairs = zip(operation.inputs, shapes, strict=False)
        operation = operation.fitted(tuple(replace(x, shape=shape) for x, shape in pairs))
    outputs, is_specified, _ = spec_of(operation, stated).reference(_case_of(operation, operands))
    if is_specified is not None and not is_specified[0]:
        return None
    found = tuple(array[0].tolist() for array in outputs.arrays)
    return found if len(found) > 1 else found[0]


@lru_cache(256)  # so that a loop over cases is told once
def _warn_of_ignored(op: Op, claim: Claim, formulas: tuple[str, ...]) -> None:
    unused = unused_claims(claim, [(op, claim)], with_reference=True)
    names = [name for name in claim.stated() if name in unused or name in _ONLY_FOR_JUDGING]
    for warning in usage.ignored(names + usage.unused_formulas(formulas, [op])):
        logging.getLogger("halfcheck").warning("%s: %s", op.name, warning)


def _case_of(op: Op, given: tuple[Any, ...]) -> Batch:
    def fits(operand: Operand, array: NDArray[Any]) -> bool:
        codes = array.ravel().tolist()
        is_sized = array.shape == operand.shape or (op.element and array.size == operand.length)
        return bool(is_sized) and all(
            isinstance(code, Integral) and 0 <= int(code) <= operand.format.mask for code in codes
        )

    arrays = [np.array(each, object) for each in given]
    if not (op.inputs and len(arrays) == op.arity and all(map(fits, op.inputs, arrays))):
        raise HalfcheckError(f"{op.name} takes {_wanted(op)}")
    pairs = zip(op.inputs, arrays, strict=True)
    return Batch(
        op.inputs, tuple(array.astype(np.uint64).reshape(1, *x.shape) for x, array in pairs)
    )


def _wanted(op: Op) -> str:
    if op.sizes:
        arrays = ", ".join(f"{x.name}[{','.join(x.axes)}]" for x in op.inputs)
        return f"{arrays}, as nested lists of {op.source.name} bit patterns"
    if not op.takes_rows:
        formats = " and ".join(dict.fromkeys(operand.format.name for operand in op.inputs))
        return f"{op.arity} {formats or op.source.name} bit patterns"
    each = (
        f"{operand.length} of {operand.format.name} for {operand.name}" for operand in op.inputs
    )
    return f"one case as bit patterns: {', and then '.join(each)}"


def read_report(path: StrPath) -> Report:
    """Read a report.json of this or any earlier release."""
    return shards.read_report(Path(path))
