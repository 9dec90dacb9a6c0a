"""Counting the inputs on which two backends disagree."""

from dataclasses import dataclass, replace

from halfcheck._core.spec import Differences
from halfcheck._runner import tasks
from halfcheck._runner.audit import Audit
from halfcheck._runner.context import Context
from halfcheck._runner.guard import Guard

_PIECE_SIZE = 1 << 24
_NO_TIME_LIMIT = float(1 << 20)  # Both have just run these cases.


@dataclass(frozen=True)
class Comparison:
    op: str
    backends: tuple[str, str]
    count: int
    nan_only: int
    checked: int
    exhaustive: bool


def compare(context: Context, first: Audit, second: Audit, among: int) -> Comparison | None:
    """There is no comparison unless both had the same edge cases, and give results of one form."""
    spec, left, right = first.spec, first.attempt, second.attempt
    is_fair = (len(left.inputs), left.inputs.operands) == (
        len(right.inputs),
        right.inputs.operands,
    ) and not left.inputs.differs_from(right.inputs).any()
    if (
        not (is_fair and spec.op.inputs)
        or spec.is_random
        or left.outputs.operands != right.outputs.operands
    ):
        return None
    in_bulk = _in_bulk(context, first, second, among)
    counted = first.own_share() if in_bulk is None else first.own_share() & first.listed()
    found = spec.differences(left.only(counted).beside(right.only(counted)))
    checked, count, nan_only = Differences.total([found, in_bulk or Differences()])
    exhaustive = first.evidence.exhaustive and second.evidence.exhaustive
    exhaustive &= bool((left.ran & right.ran).all()) and (
        in_bulk is not None or not first.plan.sets
    )
    names = first.evidence.backend, second.evidence.backend
    return Comparison(spec.op.name, names, count, nan_only, checked, exhaustive)


def _in_bulk(context: Context, first: Audit, second: Audit, among: int) -> Differences | None:
    """Count the differences in the sweeps, if those were alike and that is affordable."""
    audits = first, second
    one, other = ([each.identity for each in audit.plan.sets] for audit in audits)
    if one != other or any(each.evidence.counterexamples or each.callee.against for each in audits):
        return None
    if not one:
        return Differences()
    backends = [audit.callee.backend for audit in audits]
    share = replace(first.plan, sets=context.settings.share_of(first.plan.sets))
    left, right = (audit.as_swept()._replace(plan=share, counts=audit.swept) for audit in audits)
    known = first.spec.comparison(left, right, among, any(each.on_gpu for each in backends))
    if known is None:
        return None
    code = tasks.Code(first.spec.op, (first.callee.binding, second.callee.binding))
    guard = Guard(context.pool(*backends), code, first.spec, _NO_TIME_LIMIT)
    pieces = [piece for each in known[1] if each.size for piece in each.cut(_PIECE_SIZE)]
    again = context.threads.map(
        lambda piece: guard.call(tasks.compare, 0, first.spec, piece), pieces
    )
    found = Differences.total([known[0], *again])
    return found._replace(checked=max(found.checked, first.swept.checked))
