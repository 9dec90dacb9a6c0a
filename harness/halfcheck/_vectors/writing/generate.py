"""`vectors generate` from start to finish."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.claims import Claim, claim_options
from halfcheck._core.encoding import IEEE, Encoding
from halfcheck._core.inputs import Depth, Effort
from halfcheck._core.ops import Op
from halfcheck._core.random import distinct
from halfcheck._core.spec import Spec, spec_of
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import canonical, catalog, select
from halfcheck._oracle.rulebook import rulebook
from halfcheck._oracle.vectors import allowed_matches
from halfcheck._runner.context import Context, Progress, silent
from halfcheck._runner.settings import Settings
from halfcheck._runner.subject import Callee
from halfcheck._targets import sources
from halfcheck._targets.backend import Backend
from halfcheck._targets.request import Request
from halfcheck._vectors.fields import PLAIN, digits, words
from halfcheck._vectors.header import (
    TESTFLOAT_ROUNDINGS,
    Header,
    at_length,
    has_ranges,
    in_brief,
    with_operands,
)
from halfcheck._vectors.reading.lines import MAX_LINE
from halfcheck._vectors.unused import refuse_flag_choices, refuse_unused
from halfcheck._vectors.writing import answers, folder
from halfcheck._vectors.writing.published import Item, default_set
from halfcheck._vectors.writing.writers import LAYOUTS, Content

Columns = dict[str, NDArray[Any]]
Running = tuple[Context, Backend]
_WORDS = 32  # A line has this many bytes besides its values.


@dataclass(frozen=True)
class Order:
    ops: tuple[str, ...] = ()
    claim: Claim = field(default_factory=Claim)
    depth: Depth = "quick"
    seed: int = 0
    count: int | None = None
    layout: str = "text"
    backend: str = sources.REFERENCE
    progress: Progress = silent
    formulas: tuple[str, ...] = ()

    @property
    def known(self) -> Mapping[str, Op]:
        return catalog((), self.formulas)


def generate(directory: Path, order: Order) -> list[tuple[Path, folder.Entry]]:
    """Write all the files and the manifest, or change nothing."""
    order.claim.require_one_result("a file")
    items = _items(order)
    with ExitStack() as stack:
        running = None
        if order.backend != sources.REFERENCE:
            backend, items = _backend(order, items)
            context = stack.enter_context(closing(Context(Settings(jobs=1), order.progress)))
            running = context, backend
        _refuse_unused(order, items)
        named = {_name(_op(item, order), item.claim, _layout(item, order)): item for item in items}
        update = stack.enter_context(folder.updating(directory))
        update.check_replaceable(named)
        advance = stack.enter_context(order.progress("files", len(named)))
        for name, item in named.items():
            content, layout = _content(item, order, running), _layout(item, order)
            digest = update.write(name, partial(LAYOUTS[layout][1], content))
            fields = content.header.model_dump(include={"op", "claim", "source", "count"})
            update.entries[name] = folder.Entry(sha256=digest, layout=layout, **fields)
            advance(1)
    return [(directory / name, entry) for name, entry in update.entries.items()]


def _op(item: Item, order: Order) -> Op:
    return at_length(order.known[item.op], item.claim)


def _layout(item: Item, order: Order) -> str:
    return "ranges" if item.ranges else order.layout


def _refuse_unused(order: Order, items: list[Item]) -> None:
    written = {item.op for item in items}
    for pattern in order.ops:
        if written.isdisjoint(op.name for op in select([pattern], order.known)):
            raise HalfcheckError(
                f"--op {pattern} has nothing that --backend {order.backend} can write --as "
                f"{order.layout}"
            )
    refuse_unused(order.claim, order.formulas, [_op(item, order) for item in items])
    if order.layout == "ranges":
        refuse_flag_choices(order.claim, "a range file has none")
    elif order.backend != sources.REFERENCE and order.layout != "testfloat":
        refuse_flag_choices(order.claim, "a backend reports none")


def _items(order: Order) -> list[Item]:
    if order.layout == "ranges" and (order.count or order.claim.x_range):
        raise HalfcheckError("a range file holds every input, so it takes no --count or --x-range")
    is_whole = order.layout == "text" and not (order.count or order.claim.x_range)
    complete = is_whole and order.depth != "quick"
    if order.ops:
        for name in (name for name in map(canonical, order.ops) if name in order.known):
            if not has_ranges(with_operands(order.known[name])) and order.layout == "ranges":
                raise HalfcheckError(f"{name} has no range file: only conversions from f32 do")
        ops = [op for op in select(order.ops, order.known) if op.inputs]
        ops = [op for op in ops if not op.sizes] or list(map(with_operands, ops))
        if order.layout == "testfloat":  # That layout has no place for a row of values.
            ops = [op for op in ops if not op.takes_rows]
        items = [Item(op.name) for op in ops]
        items += [Item(op.name, ranges=True) for op in ops if has_ranges(op)]
    else:
        # The set's own variants would repeat a stated claim, or make claims that a backend does
        # not.
        varied = not order.claim.stated() and order.backend == sources.REFERENCE
        items = [item for item in default_set() if varied or not item.claim.stated()]
        items = [
            i for i in items if order.layout != "testfloat" or not order.known[i.op].takes_rows
        ]
        complete |= is_whole and varied
    items = [
        replace(
            item,
            count=order.count or (item.count if order.depth == "quick" else None),
            claim=item.claim.overridden_by(order.claim),
        )
        for item in items
        if complete or item.ranges == (order.layout == "ranges")
    ]
    if not items:
        raise HalfcheckError(f"none of the chosen operations can be written as {order.layout}")
    return items


def _backend(order: Order, items: list[Item]) -> tuple[Backend, list[Item]]:
    """Return the backend, and the items that it has."""
    request = Request(order.known, tuple(dict.fromkeys(item.op for item in items)), order.claim)
    prepared = sources.bundled_backends([order.backend], request, Settings().jobs)
    backend = next(each for each in prepared if each.name == order.backend)
    if problem := backend.skipped or next(iter(backend.errors.values()), ""):
        raise HalfcheckError(f"{backend.name} can't run: {problem}")
    for name in map(canonical, order.ops):
        if name in order.known and name not in backend.bindings:
            raise HalfcheckError(f"{backend.name} has no {name}")
    if not (items := [item for item in items if item.op in backend.bindings]):
        raise HalfcheckError(f"{backend.name} has none of the chosen operations")
    return backend, [replace(item, claim=backend.claims[item.op]) for item in items]


def _content(item: Item, order: Order, running: Running | None) -> Content:
    op = _op(item, order)
    callee = Callee(*running, op) if running else None
    if item.ranges:
        columns, order = _range_columns(op, item.claim, callee), replace(order, depth="full")
    else:
        columns = _case_columns(spec_of(op, item.claim), item.count, order, callee)
    header = Header(
        function=op.formula or None,
        op=op.name,
        claim=item.claim.stated(),
        source=order.backend,
        depth=order.depth,
        seed=None if item.ranges else order.seed,
        count=len(columns["match"]),
        columns=list(columns),
    )
    return Content(op, header, columns)


def _case_columns(spec: Spec, count: int | None, order: Order, callee: Callee | None) -> Columns:
    op = spec.op
    _check_line_length(op, spec.claim, order.layout)
    if callee and op.other_outputs:
        raise HalfcheckError(f"only the reference's results can be written for {op.name}")
    # A backend reports no flags, but TestFloat's layout needs them.
    with_reference = not callee or order.layout == "testfloat"
    inputs, expected, matches, tags = spec.vectors(
        Effort(order.depth, order.seed), count, with_reference
    )
    if not len(inputs):
        raise HalfcheckError(f"the claim leaves {op.name} no case with a defined result")
    outputs = answers.from_backend(callee, inputs) if callee else expected and expected.outputs
    assert outputs
    names = [operand.name for operand in (*op.inputs, *op.outputs)]
    columns = {
        name: array.astype(np.uint64, copy=False) if array.ndim == 1 else array
        for name, array in zip(names, (*inputs.arrays, *outputs.arrays), strict=True)
    }
    if expected and expected.flags is not None:
        columns["flags"] = expected.flags
    known = np.array([words()["tag"].index(name) for name in (*spec.tags, PLAIN)], np.uint8)
    return columns | {
        "match": matches,
        "tag": known[np.full(len(inputs), -1) if tags is None else tags],
    }


def _check_line_length(op: Op, claim: Claim, layout: str) -> None:
    line = sum(each.length * (digits(each.format) + 1) for each in (*op.inputs, *op.outputs))
    if layout == "text" and max(line, len(claim_options(claim.stated()))) + _WORDS > MAX_LINE:
        raise HalfcheckError(
            f"a line of text may have {MAX_LINE:,} bytes, which is too few for this {op.name}; "
            "add --as npz or --as json"
        )


def _range_columns(op: Op, claim: Claim, callee: Callee | None) -> Columns:
    spec = rulebook(op, claim)
    steps = answers.staircase_from_backend(callee) if callee else answers.Staircase(*spec.ranges())
    firsts = distinct(steps.firsts, spec.range_edges())
    results = steps.results[np.searchsorted(steps.firsts, firsts, "right") - 1]
    marks = allowed_matches(spec, firsts[None])
    changed = np.append(True, (results[1:] != results[:-1]) | (marks[1:] != marks[:-1]))
    firsts = firsts[changed]
    lasts = np.append(firsts[1:] - 1, np.uint64(op.source.mask))
    return {"first": firsts, "last": lasts, "result": results[changed], "match": marks[changed]}


def _name(op: Op, claim: Claim, layout: str) -> str:
    stated = in_brief(claim.stated())
    rounding = stated.pop("rounding", "")
    if layout == "testfloat":
        rules = rulebook(op, claim).behaviours()[0]
        rounding = TESTFLOAT_ROUNDINGS[(rules if isinstance(rules, Encoding) else IEEE).rounding]
    words = [f"{name}-{value.replace(':', '_')}" for name, value in stated.items()]
    return ".".join(filter(None, [op.name, rounding, *words])) + LAYOUTS[layout][0]
