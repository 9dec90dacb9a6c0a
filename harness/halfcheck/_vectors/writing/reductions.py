"""The columns of a file of a reduction, in which a line has whole rows and their one result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.plan import Depth
from halfcheck._core.claims import Claim, claim_options
from halfcheck._core.ops import Op
from halfcheck._core.reductions import family_of
from halfcheck._errors import HalfcheckError
from halfcheck._runner.context import Context
from halfcheck._runner.reduction import Caller, NoResultError
from halfcheck._targets.backend import Backend
from halfcheck._vectors.fields import MATCHES, PLAIN, digits, words
from halfcheck._vectors.reading.lines import MAX_LINE

_COUNTS = {"quick": 1 << 11, "standard": 1 << 15, "full": 1 << 20}
_MOST_VALUES = (1 << 27) + (1 << 20)  # in a file, which is made in memory
_WORDS = 32  # bytes of a line beside its values


def count_of(op: Op, depth: Depth, wanted: int | None) -> int:
    most = min(_COUNTS[depth], _MOST_VALUES // sum(port.lanes for port in op.inputs))
    return min(wanted or most, most)


def check_fit(op: Op, claim: Claim, layout: str) -> None:
    line = sum(port.lanes * (digits(port.format) + 1) for port in (*op.inputs, *op.outputs))
    if layout == "text" and max(line, len(claim_options(claim.stated()))) + _WORDS > MAX_LINE:
        raise HalfcheckError(
            f"a line of text may have {MAX_LINE:,} bytes, which is too few for this {op.name}; "
            "add --as npz or --as json"
        )


def columns(
    op: Op, claim: Claim, seed: int, count: int, running: tuple[Context, Backend] | None
) -> dict[str, NDArray[Any]]:
    rows = family_of(op).vector_rows(op, claim, seed, count)
    results, match = family_of(op).expected(op, claim, rows)
    if running:
        try:
            results = Caller(*running, op, running[1].recipes[op.name])(rows)
        except NoResultError as error:
            why = error.incidents[0].detail
            raise HalfcheckError(f"{running[1].name} fails on {op.name}: {why}") from None
    *arrays, start = op.family.layout(op).rows(rows.T)[0]
    return dict(zip(op.operand_names, [*arrays, start[:, 0]], strict=True)) | {
        "result": results,
        "match": np.array(list(map(MATCHES.index, match.tolist()))),
        "tag": np.full(count, words()["tag"].index(PLAIN)),
    }
