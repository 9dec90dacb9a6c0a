"""Every kind of operation, and every operation and cause by name."""

import pkgutil
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from fnmatch import translate
from functools import cache
from importlib import import_module
from typing import get_args

from halfcheck._core.causes import Cause, Severity
from halfcheck._core.claims import Claim
from halfcheck._core.common_causes import NAN_CAUSES, NO_DEFINED_RESULT, OUTSIDE_CLAIM, UNMODELLED
from halfcheck._core.formats import BOOL, F32, INTEGERS, NARROW, SCALES, FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.flags import faults as flag_faults

# Reports list operations in the order of these folders, and then of any others.
_ORDER = (
    *("arithmetic", "compare", "integer_division", "limits", "quantize"),
    *("exact", "elementary", "stochastic", "dot", "kernels"),
)


@cache
def spec_classes() -> list[type[Spec]]:
    """Collect the list SPECS from each folder here that has one."""
    package = import_module(__package__ or "")
    folders = [each.name for each in pkgutil.iter_modules(package.__path__) if each.ispkg]
    modules = (
        import_module(f".{name}", __package__) for name in dict.fromkeys([*_ORDER, *folders])
    )
    return [spec for module in modules for spec in getattr(module, "SPECS", ())]


@cache
def catalog(
    own_formats: tuple[FloatFormat, ...] = (),
    formulas: tuple[str, ...] = (),
    kernels: tuple[str, ...] = (),
) -> Mapping[str, Op]:
    """List the operations as reports do: by format, and within a format by topic."""
    known: dict[str, Op] = {}
    scales = [fmt for fmt in SCALES if all(fmt.name != own.name for own in own_formats)]
    formats: list[Format] = [*NARROW, *own_formats, *scales, F32, *INTEGERS, BOOL]
    for fmt in formats:
        ops = [op for spec in spec_classes() for op in spec.operations(fmt)]
        topics = [op.topic for op in ops]
        for op in sorted(ops, key=lambda op: topics.index(op.topic)):
            # The user's formats come early, so they keep their names if one is a block format's.
            known.setdefault(op.name, op)
    definitions = {"function": formulas, "kernel": kernels}
    for spec in spec_classes():
        known |= spec.defined(definitions[spec.defined_by], formats, known)
    return known


def causes() -> dict[str, Cause]:
    """List every cause by its name, the violations first."""
    known = [cause for spec in spec_classes() for cause in spec.causes]
    known += [
        *flag_faults.CAUSES,
        *UNMODELLED,
        *NAN_CAUSES.values(),
        NO_DEFINED_RESULT,
        OUTSIDE_CLAIM,
    ]
    known.sort(key=lambda cause: get_args(Severity).index(cause.severity))
    return {cause.name: cause for cause in known}


def as_claimed(op: Op, claim: Claim) -> Op:
    """Return the operation that has this one's name under the claim."""
    restated = (spec.restated(op, claim) for spec in spec_classes())
    return next(filter(None, restated), op) if claim.restates else op


def canonical(name: str) -> str:
    """Return our spelling of a name or a glob: TestFloat's ui32 and ui64 are u32 and u64."""
    return re.sub(r"(?<![A-Za-z0-9])ui(?=(32|64)(?![A-Za-z0-9])|[*?])", "u", name)


def select(patterns: Iterable[str], known: Mapping[str, Op]) -> list[Op]:
    """Return the operations that match any glob. Raise if a glob matches none."""
    chosen: set[str] = set()
    for pattern in patterns:
        glob = canonical(pattern)
        names = [glob] if glob in known else list(filter(re.compile(translate(glob)).match, known))
        if not names:
            close = get_close_matches(glob, known, n=3)
            hint = f"Did you mean {', '.join(close)}?" if close else "See `halfcheck list`."
            raise HalfcheckError(f"no operation is named {pattern!r}. {hint}")
        chosen.update(names)
    return [op for name, op in known.items() if name in chosen]


def select_to_bind(patterns: Iterable[str], known: Mapping[str, Op]) -> list[Op]:
    """Code that a glob binds to plain operations can't take the operands of those apart too."""
    chosen: set[str] = set()
    for pattern in patterns:
        ops = select([pattern], known)
        chosen.update(op.name for op in [op for op in ops if not op.is_apart] or ops)
    return [op for name, op in known.items() if name in chosen]


def find(name: str, known: Mapping[str, Op] | None = None) -> Op:
    """Return the one operation with this name."""
    ops = select([name], known or catalog())
    if len(ops) > 1:
        raise HalfcheckError(f"{name!r} matches {len(ops)} operations; name one")
    return ops[0]
