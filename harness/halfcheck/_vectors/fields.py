"""The columns that a file can have."""

from itertools import chain

from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.ops import Op, Operand
from halfcheck._core.spec import MATCHES
from halfcheck._operations.catalog import spec_classes

FLAGS = IntFormat("flags", 5, False)
PLAIN = "plain"  # This tags a case that no other tag fits.


def words() -> dict[str, tuple[str, ...]]:
    """Return the columns that hold words. An array holds each word's index in these tuples."""
    tags = (tag for spec in spec_classes() for tag in spec.tags)
    return {"match": MATCHES, "tag": (*dict.fromkeys(tags), PLAIN)}


def format_of(op: Op, column: str) -> Format:
    operand = operand_of(op, column)
    return FLAGS if column == "flags" else operand.format if operand else op.source


def operand_of(op: Op, column: str) -> Operand | None:
    operands = chain(op.inputs, *op.output_forms)
    return next((operand for operand in operands if operand.name == column), None)


def length_of(op: Op, column: str) -> int:
    """Return how many values of one line the column holds."""
    operand = operand_of(op, column)
    return operand.length if operand else 1


def digits(fmt: Format) -> int:
    return (fmt.bits + 3) // 4
