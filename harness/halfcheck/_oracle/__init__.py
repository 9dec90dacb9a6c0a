"""The fast oracle: the C in `c/`, and the Python that calls it."""

from halfcheck._oracle.arrays import Cases, Words, compute, magnitudes, matches, places
from halfcheck._oracle.judge import Job, Judge
from halfcheck._oracle.tally import Cell, Slot, Tally

__all__ = [
    "Cases",
    "Cell",
    "Job",
    "Judge",
    "Slot",
    "Tally",
    "Words",
    "compute",
    "magnitudes",
    "matches",
    "places",
]
