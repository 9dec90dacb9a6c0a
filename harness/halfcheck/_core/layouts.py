"""The ways for the arrays of a call to lie in memory. `explain --layout` takes these names."""

from halfcheck._core.ops import Op, Operand

PLAIN = "plain"
# Each array ends, or starts, against a page that can't be touched.
PAGE_END, PAGE_START = "page-end", "page-start"
AT_PAGES = (PAGE_END, PAGE_START)
# Both calls are made before the results of the first are read.
TWO_CALLS = "two-calls"
# These are views of larger tensors: every other value, a stretch in the middle, and a transpose.
SLICED, OFFSET, TRANSPOSED = "sliced", "offset", "transposed"
STRIDED = (SLICED, OFFSET, TRANSPOSED)
MATRIX = "matrix"  # The values form a plain matrix. It shows whether a transpose may be tried.
IN_PLACE = "y="  # An operand's name follows, and the results lie over that operand.


def in_place(op: Op, y: Operand, may_be_smaller: bool = True) -> tuple[str, ...]:
    """List the layouts in which the results `y` lie over an operand that has room for them."""
    alike = (x for x in op.inputs if (x.axes or x.shape) == (y.axes or y.shape) and not op.reduces)
    sizes = range(y.format.size, 9) if may_be_smaller else [y.format.size]
    return tuple(IN_PLACE + x.name for x in alike if x.format.size in sizes)


def of_pointers(op: Op, y: Operand) -> tuple[str, ...]:
    """List the layouts for code that gets the addresses of its operands and results."""
    return *AT_PAGES, *in_place(op, y)
