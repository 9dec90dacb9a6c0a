"""The exact answer, in pure Python and on integers only. Slow, and short enough to check by eye."""

from halfcheck._reference.numbers import Flag, Number, Outcome, decode, encode
from halfcheck._reference.operations import compute

__all__ = ["Flag", "Number", "Outcome", "compute", "decode", "encode"]
