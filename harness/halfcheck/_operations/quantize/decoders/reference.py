"""An element times its scales, exactly, and then rounded once."""

from collections.abc import Sequence

from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Answer, Number, decode, encode, with_sign
from halfcheck._core.ops import Op
from halfcheck._operations.quantize.decoders.rules import DecoderRules
from halfcheck._operations.quantize.formats import block_of
from halfcheck._operations.quantize.reference import is_code_of, is_power_of_two, tensor_scale


def answer_to(op: Op, operands: Sequence[int], rules: DecoderRules, got: int | None) -> Answer:
    block, fmt, tensor = block_of(op), op.result, tensor_scale(rules)
    assert isinstance(fmt, FloatFormat)
    scale = decode(block.scale, operands[0], rules.flush_inputs)
    x = block.value(operands[1], rules.flush_inputs)
    if rules.least_scale_is_zero and not operands[0]:
        scale = Number(False, 0)
    if scale.is_nan or x.is_nan or (x.kind == "infinite" and scale.is_zero):
        expected = encode(fmt, Number(False, 0, kind="quiet"), rules)
        return Answer(got) if got is not None and fmt.is_nan(got) else expected
    if x.kind == "infinite":
        return encode(fmt, x, rules)
    product = Number.of(x.magnitude * scale.magnitude * tensor, x.negative)
    expected = encode(fmt, product, rules)
    largest = with_sign(fmt, x.negative, fmt.max_finite)
    if product.magnitude > decode(fmt, fmt.max_finite).magnitude and got in (largest, largest + 1):
        return Answer(got, expected.flags)  # It may saturate, or give infinity.
    if got is not None and is_code_of(fmt, rules, product, not is_power_of_two(tensor), got):
        return Answer(got, expected.flags)
    return expected
