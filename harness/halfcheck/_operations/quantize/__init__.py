"""Operations with a scale: quantizers of blocks and of groups, decoders, and casts with a scale.

The modules here hold what those share: dividing or multiplying by a scale, and then a plain
conversion.
"""

from halfcheck._operations.quantize.blocks import Quantizers
from halfcheck._operations.quantize.decoders import Decoders
from halfcheck._operations.quantize.groups import GroupQuantizers
from halfcheck._operations.quantize.scaled import ScaledCasts

SPECS = [ScaledCasts, Quantizers, Decoders, GroupQuantizers]
