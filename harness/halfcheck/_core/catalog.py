"""The families, and every operation by name."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from fnmatch import translate
from functools import cache
from importlib import import_module
from typing import Any

from halfcheck._core.claims import Claim
from halfcheck._core.family import Family
from halfcheck._core.formats import BOOL, F32, INTEGERS, NARROW, SCALES, FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError

_PACKAGES = (
    *("arithmetic", "compare", "integer_division", "limits"),
    *("quantize.scaled", "quantize.blocks", "quantize.decoders"),
    *("exact", "elementary", "stochastic", "dot"),
)


@cache
def families() -> dict[str, Family[Any]]:
    found = (import_module(f"halfcheck._operations.{name}").FAMILY for name in _PACKAGES)
    return {family.name: family for family in found}


def register(family: Family[Any]) -> None:
    """Add a family from outside the package."""
    families()[family.name] = family
    catalog.cache_clear()


@cache
def catalog(
    own_formats: tuple[FloatFormat, ...] = (), formulas: tuple[str, ...] = ()
) -> Mapping[str, Op]:
    """In the order that reports list them: by format, and within a format by topic."""
    known: dict[str, Op] = {}
    scales = [fmt for fmt in SCALES if all(fmt.name != own.name for own in own_formats)]
    formats: list[Format] = [*NARROW, *own_formats, *scales, F32, *INTEGERS, BOOL]
    for fmt in formats:
        ops = [op for family in families().values() for op in family.ops(fmt)]
        topics = [op.topic for op in ops]
        for op in sorted(ops, key=lambda op: topics.index(op.topic)):
            if known.get(op.name, op).since >= op.since:  # a user's format keeps its names
                known[op.name] = op
    for family in families().values():
        known |= family.defined(formulas, formats, known)
    return known


def as_claimed(op: Op, claim: Claim) -> Op:
    """The operation that goes by this one's name under the claim."""
    restated = (family.restated(op, claim) for family in families().values())
    return next(filter(None, restated), op) if claim.restates else op


def canonical(name: str) -> str:
    """Our spelling of a name or a glob: TestFloat's ui32 and ui64 are u32 and u64."""
    return re.sub(r"(?<![A-Za-z0-9])ui(?=(32|64)(?![A-Za-z0-9])|[*?])", "u", name)


def select(patterns: Iterable[str], known: Mapping[str, Op]) -> list[Op]:
    """The operations that match any glob. A glob that matches none is the user's mistake."""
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


def find(name: str, known: Mapping[str, Op] | None = None) -> Op:
    """The one operation with this name."""
    ops = select([name], known or catalog())
    if len(ops) > 1:
        raise HalfcheckError(f"{name!r} matches {len(ops)} operations; name one")
    return ops[0]


def select_bound(pattern: str, known: Mapping[str, Op]) -> tuple[list[Op], list[Op]]:
    """The operations that a glob says some code has, and those that it leaves out.

    A glob must mean the same in every release, so it takes only its oldest operations.
    """
    ops = select([pattern], known)
    oldest = min(op.since for op in ops)
    return [op for op in ops if op.since == oldest], [op for op in ops if op.since > oldest]
