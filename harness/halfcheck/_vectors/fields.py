"""The columns that a file can have."""

from itertools import chain

from halfcheck._core.catalog import families
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.ops import Op, Operand

FLAGS = IntFormat("flags", 5, False)
MATCHES = ("exact", "any-nan", "quiet-nan", "varies", "any")
PLAIN = "plain"  # the tag of a case that no other fits


def words() -> dict[str, tuple[str, ...]]:
    """The columns that hold words. In an array, each is its index here."""
    tags = (tag for family in families().values() for tag in family.tags)
    return {"match": MATCHES, "tag": (*dict.fromkeys(tags), PLAIN)}


def format_of(op: Op, column: str) -> Format:
    port = port_of(op, column)
    return FLAGS if column == "flags" else port.format if port else op.source


def port_of(op: Op, column: str) -> Operand | None:
    ports = chain(op.wide.inputs, *op.wide.forms) if op.wide else (*op.inputs, *op.outputs)
    return next((port for port in ports if port.name == column), None)


def lanes_of(op: Op, column: str) -> int:
    """How many values of one line the column holds."""
    port = port_of(op, column)
    return port.lanes if port else 1


def digits(fmt: Format) -> int:
    return (fmt.bits + 3) // 4
