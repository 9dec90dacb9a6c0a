"""The columns that a file can have."""

from halfcheck._core.catalog import families
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.ops import Op

FLAGS = IntFormat("flags", 5, False)
MATCHES = ("exact", "any-nan", "quiet-nan", "varies", "any")
PLAIN = "plain"  # the tag of a case that no other fits


def words() -> dict[str, tuple[str, ...]]:
    """The columns that hold words. In an array, each is its index here."""
    tags = (tag for family in families().values() for tag in family.tags)
    return {"match": MATCHES, "tag": (*dict.fromkeys(tags), PLAIN)}


def format_of(op: Op, column: str) -> Format:
    formats = {port.name: port.format for port in (*op.inputs, *op.outputs)}
    return FLAGS if column == "flags" else formats.get(column, op.source)


def digits(fmt: Format) -> int:
    return (fmt.bits + 3) // 4
