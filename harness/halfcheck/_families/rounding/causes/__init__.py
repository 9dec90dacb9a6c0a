"""The faults of conversions and arithmetic."""

from halfcheck._families.floats.causes import CAUSES as OF_ANY_FLOAT
from halfcheck._families.rounding.causes import arithmetic, laws, limits, lost_bits, modes, nans

CAUSES = [*modes.CAUSES, *limits.CAUSES, *nans.CAUSES, *OF_ANY_FLOAT, *lost_bits.CAUSES]
CAUSES += [*arithmetic.CAUSES, *laws.CAUSES]
