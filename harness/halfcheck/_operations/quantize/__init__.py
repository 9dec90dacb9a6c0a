"""Operations with a scale: quantizers of blocks, their decoders, and casts with a given scale.

The modules here hold what those three share: dividing or multiplying by a scale, and then a plain
conversion.
"""
