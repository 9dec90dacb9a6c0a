"""The operations that a report names, which may be of formats of the user's own."""

from collections.abc import Mapping

from halfcheck._core.formats import FORMATS, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.report import Report
from halfcheck._operations.catalog import catalog


def operations_of(report: Report) -> Mapping[str, Op]:
    floats = [
        FloatFormat(name, **info.model_dump(exclude={"bits"}, exclude_none=True))
        for name, info in report.formats.items()
        if None not in (info.exponent_bits, info.fraction_bits, info.bias)
    ]
    return catalog(tuple(fmt for fmt in floats if fmt not in FORMATS.values()))
