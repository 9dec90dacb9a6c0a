"""The columns of a file of a wide operation, in which a line is a whole row such as a block."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.keys import keys_of
from halfcheck._cases.plan import Depth
from halfcheck._core.arrays import Words, pack, unpack
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._vectors.writing.answers import from_reference
from halfcheck._vectors.writing.choose import MORE_CASES, choose, hardest_first
from halfcheck._vectors.writing.tags import match_column, tag_column


def row_columns(
    op: Op, claim: Claim, depth: Depth, seed: int, count: int | None
) -> dict[str, NDArray[Any]]:
    assert op.wide
    layout, lanes = op.family.layout(op), op.wide.lanes
    inputs, leads = _chosen_rows(op, claim, depth, seed, count)
    cases = layout.cases(inputs)
    distinct, inverse = np.unique(pack(op, cases), return_inverse=True)
    results = from_reference(op, claim, unpack(op, distinct))[0][inverse]
    arrays = zip((*op.wide.inputs, *op.wide.outputs), inputs + layout.outputs(results), strict=True)
    columns = {port.name: rows if port.lanes > 1 else rows[:, 0] for port, rows in arrays}
    match = match_column(op, claim, cases).reshape(-1, lanes).max(axis=1)  # that of its freest lane
    return columns | {"match": match, "tag": tag_column(op, cases[:, leads])}


def _chosen_rows(
    op: Op, claim: Claim, depth: Depth, seed: int, count: int | None
) -> tuple[list[Words], Words]:
    """The rows of the hardest cases, and where the hardest of each lies."""
    layout, domain = op.family.layout(op), op.family.domain(op, claim)
    inputs, places = layout.rows(choose(op, claim, "quick", seed, None))
    places = places[hardest_first(op, domain, seed)]
    firsts = np.sort(np.unique(places // layout.lanes, return_index=True)[1])
    rows, lanes = np.divmod(np.sort(places[firsts[:count]]), layout.lanes)
    inputs = [array[rows] for array in inputs]
    if depth != "quick" and op.input_bits > 16 and len(rows) != count:
        more = layout.rows(op.family.more_cases(op, claim, seed, MORE_CASES[depth]))[0]
        order = np.argsort(keys_of(more[-1].T), kind="stable")[: count and count - len(rows)]
        inputs = [np.vstack([own, other[order]]) for own, other in zip(inputs, more, strict=True)]
        lanes = np.append(lanes, np.zeros_like(order))
    return inputs, np.arange(len(lanes)) * layout.lanes + lanes
