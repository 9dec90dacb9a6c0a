"""A quantizer's results in words."""

from halfcheck._core.numbers import Number, decode
from halfcheck._core.values import shown
from halfcheck._operations.quantize.blocks.reference import value_in
from halfcheck._operations.quantize.blocks.rules import BlockRules
from halfcheck._operations.quantize.formats import BlockFormat, format_in


def brief(x: Number) -> str:
    if x.is_nan:
        return "NaN"
    size = f"{float(x.magnitude):.6g}" if x.kind == "finite" else "inf"
    return f"-{size}" if x.negative else size


def spell_result(block: BlockFormat, rules: BlockRules, word: int) -> tuple[str, str]:
    """Spell a result's bits and value, such as 0x7e05 and 1.5 = 3 (0x5) * 2^-1 (0x7e)."""
    if fmt := format_in(word):
        return fmt.hex(word & fmt.mask), shown(fmt, word & fmt.mask)
    byte, code = divmod(word, 256)
    element = "not a code" if code > block.element.mask else brief(block.value(code))
    scale = "not a code" if byte > block.scale.mask else brief(decode(block.scale, byte))
    if block.is_mx and byte <= block.scale.max_finite:
        scale = f"2^{byte - block.scale.bias}"
    factors = f"{element} ({block.element.hex(code)}) * {scale} ({block.scale.hex(byte)})"
    tensor = "" if rules.tensor_scale == BlockRules.tensor_scale else " * the tensor's scale"
    return f"0x{word:04x}", f"{brief(value_in(block, rules, word))} = {factors}{tensor}"
