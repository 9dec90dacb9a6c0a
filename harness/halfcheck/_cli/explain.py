"""`halfcheck explain`: reading the inputs, choosing the backends, and the exit status."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial

import click

from halfcheck._cli import (
    explain_array,
    explain_constant,
    explain_reduction,
    explain_rows,
    explain_value,
)
from halfcheck._cli.explain_trial import Trial, trials
from halfcheck._commands import Target, unused_options
from halfcheck._core.catalog import as_claimed, catalog, find
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.numbers import Number, encode
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError, printable
from halfcheck._runner.arrays.spelling import is_array
from halfcheck._runner.context import Context, Settings
from halfcheck._targets import sources, usage
from halfcheck._targets.backend import Backend
from halfcheck._targets.prepare import Request

_MAX_INPUT_LENGTH = 2000


def parse_operand(fmt: Format, text: str) -> int:
    """0x and the bits, or a decimal number, which is rounded once to the nearest of the format."""
    if re.fullmatch(r"0[xX][0-9a-fA-F]+", text):
        if int(text, 16) > fmt.mask:
            raise HalfcheckError(f"{text} is wider than {fmt.name}, which has {fmt.bits} bits")
        return int(text, 16)
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
    except InvalidOperation:
        raise HalfcheckError(f"{text!r} is neither 0x and bits nor a decimal number") from None
    if len(text) > _MAX_INPUT_LENGTH or abs(number.adjusted()) > _MAX_INPUT_LENGTH:
        raise HalfcheckError(f"an input may have at most {_MAX_INPUT_LENGTH} digits or zeros")
    if isinstance(fmt, IntFormat):
        if (
            not number.is_finite()
            or number != int(number)
            or not fmt.lowest <= number <= fmt.highest
        ):
            raise HalfcheckError(f"{text} is not a whole number from {fmt.lowest} to {fmt.highest}")
        return int(number) & fmt.mask
    if number.is_finite():
        exact = Number(number.is_signed(), *number.copy_abs().as_integer_ratio())
    else:
        exact = Number(number.is_signed(), 0, kind="quiet" if number.is_nan() else "infinite")
    answer = encode(fmt, exact, IEEE)
    if not answer.specified:
        raise HalfcheckError(f"{fmt.name} has no NaN")
    return answer.bits


@dataclass(frozen=True)
class Question:
    """What was asked on the command line."""

    op: str
    inputs: Sequence[str]
    backends: Sequence[str]
    target: Target | None
    claim: Claim
    against: str | None
    offsets: str | None
    formulas: tuple[str, ...]
    timeout: float | None

    @property
    def has_arrays(self) -> bool:
        return self.offsets is not None or any(map(is_array, self.inputs))


# Given the backends and the one to compare them with, it prints, and tells whether all went well.
Show = Callable[[Context, list[Backend], Backend | None], bool]


def _read_inputs(question: Question, op: Op, plain: Op) -> Show:
    """`plain` is the operation as it is under no claim."""
    inputs = question.inputs
    if unknown := [text for text in inputs if text.startswith("--")]:
        raise HalfcheckError(f"no such option: {unknown[0]}")
    if question.offsets is not None and (op.wide or not op.inputs):
        raise HalfcheckError(f"{op.name} takes no --offsets, which place arrays of single cases")
    if op.is_reduction:
        return partial(explain_reduction.show, words=inputs, read=parse_operand)
    if len(inputs) != max(op.arity, 1) and not op.wide:
        wanted = " ".join(op.operand_names) or "the name of a member"
        raise HalfcheckError(f"{op.name} takes {wanted}, but got {plural(len(inputs), 'input')}")
    if not op.inputs:
        members = [member.name.partition(".")[2] for member in op.family.members(op)]
        if inputs[0] not in members:
            raise HalfcheckError(f"{op.name} has no {inputs[0]!r}, only {', '.join(members)}")
        return partial(explain_constant.show, member=inputs[0])
    if op.wide:
        rows = explain_rows.parse(op, inputs, parse_operand)
        return partial(_show_each, partial(explain_rows.show, inputs=rows))
    if question.has_arrays:
        call = explain_array.parse(op, inputs, question.offsets, parse_operand)
        return partial(_show_each, partial(explain_array.show, call=call))
    pairs = zip(op.inputs, inputs, strict=True)
    operands = [parse_operand(port.format, text) for port, text in pairs]
    facts = explain_value.facts(op, operands, question.claim, plain)
    return partial(explain_value.show, op=op, operands=operands, rows=facts)


def _show_each(
    show: Callable[[Trial, Trial | None], bool],
    context: Context,
    backends: list[Backend],
    against: Backend | None,
) -> bool:
    other = Trial(context, against) if against else None
    outcomes = [show(trial, other) for trial in trials(context, backends)]
    return all(outcomes)


def _backends(names: Sequence[str], target: Target | None, request: Request) -> list[Backend]:
    """Those that have the request's one operation."""
    jobs = Settings().jobs
    if target:
        own = [each.impl.name for each in target.sources]
        if unknown := [name for name in names if name not in own]:
            raise HalfcheckError(
                f"the target has no implementation or build named {unknown[0]!r}, "
                f"only {', '.join(own)}"
            )
        chosen = [each for each in target.sources if not names or each.impl.name in names]
        backends = sources.prepare_all(chosen, request, jobs)
    else:
        backends = sources.bundled_backends(names, request, jobs)
    backends = [each for each in backends if each.ops]
    if idle := [name for name in names if name not in (each.name for each in backends)]:
        raise HalfcheckError(f"{idle[0]} has no {request.ops[0]}")
    if not backends and target:
        raise HalfcheckError(f"the target has no {request.ops[0]}")
    return backends


def _problem(backend: Backend, key: str) -> str:
    """Why it can't run the operation, or the member of a table, that has this key."""
    for name in (key, key.partition(".")[0]):
        if problem := backend.skipped or backend.errors.get(name) or backend.missing.get(name):
            return problem
    return "" if key in backend.recipes else f"it has no {key}"


def _other(against: str, op: Op, key: str, request: Request) -> Backend:
    backends = sources.bundled_backends([against], request, 1)
    other = next(each for each in backends if each.name == against)
    if op.family.is_random(op):
        raise HalfcheckError(f"--against needs fixed bits, and {op.name} is claimed to be random")
    if problem := _problem(other, key):
        raise HalfcheckError(f"--against {against} can't run: {problem}")
    return other


def _warnings(question: Question, op: Op, ready: list[Backend]) -> list[str]:
    unused = unused_options(ready, question.claim, with_reference=True) if ready else []
    if question.target:
        unused += question.target.ignored
    else:
        unused += usage.unused_formulas(question.formulas, [op])
    if question.offsets is not None:
        shapes = [backend.recipes[op.name].shape for backend in ready]
        if not any(shape and shape.addressed for shape in shapes):
            unused.append("offsets")
    own = [warning for backend in ready for warning in backend.warnings]
    return [f"Warning: {text}" for text in dict.fromkeys([*own, *usage.ignored(unused)])]


def answer(question: Question) -> int:
    """Returns the exit status. Raises if there is no verdict."""
    target, names = question.target, question.backends
    known = target.known if target else catalog((), question.formulas)
    plain = find(question.op, known)
    op = as_claimed(plain, question.claim)
    request = Request(known, (op.name,), question.claim, is_one_case=True)
    show = _read_inputs(question, op, plain)
    key = op.name if op.inputs else f"{op.name}.{question.inputs[0]}"
    other = None if question.against is None else _other(question.against, op, key, request)
    backends = _backends(names, target, request)

    ready, not_run = [], []
    for backend in backends:
        if not (problem := _problem(backend, key)):
            ready.append(backend)
            continue
        is_broken = bool(target) and not backend.errors.keys().isdisjoint([key, op.name])
        if is_broken or backend.name in names:
            raise HalfcheckError(f"{backend.name} can't run: {problem}")
        not_run.append(f"{backend.name} can't run: {problem}")
    if not ready and (target or op.wide or question.has_arrays or not op.inputs):
        raise HalfcheckError(not_run[0] if not_run else f"no bundled backend has {op.name}")
    notices = [f"Not run: {line}" for line in not_run] if target else []
    for line in notices + _warnings(question, op, ready):
        click.echo(printable(line), err=True)

    settings = Settings(jobs=1, timeout=question.timeout or Settings.timeout)
    with closing(Context(settings)) as context:
        went_well = show(context, ready, other)
    # The bundled backends have known faults, and one case of theirs is only shown.
    is_only_shown = not (target or op.wide or question.has_arrays)
    return 0 if went_well or is_only_shown else 1
