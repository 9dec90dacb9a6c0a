"""The faults of conversions and arithmetic."""

from halfcheck._operations.arithmetic.causes import arithmetic, laws, limits, lost_bits, modes, nans
from halfcheck._operations.floats.causes import CAUSES as OF_ANY_FLOAT

CAUSES = [*modes.CAUSES, *limits.CAUSES, *nans.CAUSES, *OF_ANY_FLOAT, *lost_bits.CAUSES]
CAUSES += [*arithmetic.CAUSES, *laws.CAUSES]
