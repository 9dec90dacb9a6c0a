"""Options that would change nothing are refused, so that nobody believes they were followed."""

from collections.abc import Sequence

from halfcheck._core.claims import Claim
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import catalog

# These are true or false of any code with floats, even where the operation rounds nothing.
_OF_FLOATS = {"rounding", "overflow", "infinity", "subnormals", "nan"}
_OF_FLAGS = ("tininess", "integer_inexact")


def refuse_unused(claim: Claim, formulas: Sequence[str], ops: Sequence[Op]) -> None:
    """Refuse an option that applies to none of the operations."""
    names = list(dict.fromkeys(op.name for op in ops))
    listed = names[0] if len(names) == 1 else "any of these operations"
    for option in claim.stated():
        if not any(_applies(option.replace("-", "_"), op) for op in ops):
            raise HalfcheckError(f"--{option} does not apply to {listed}; leave it out")
    for formula in formulas:
        defined = {op.formula for op in catalog((), (formula,)).values() if op.formula}
        if defined.isdisjoint(op.formula for op in ops):
            raise HalfcheckError(
                f"--function {formula} does not define {listed}; name its operation with --op, or "
                "leave it out (a file's header has its own formula)"
            )


def refuse_flag_choices(claim: Claim, reason: str) -> None:
    """Refuse the options about flags, in a run that has no flags."""
    for name in _OF_FLAGS:
        if getattr(claim, name):
            raise HalfcheckError(f"--{name.replace('_', '-')} is only about flags: {reason}")


def _applies(name: str, op: Op) -> bool:
    if name in _OF_FLOATS:
        return any(isinstance(each.format, FloatFormat) for each in (*op.inputs, *op.outputs))
    if name in ("flags", *_OF_FLAGS):
        return name == "flags" or op.spec_class.raises_flags
    return spec_of(op).uses(name)
