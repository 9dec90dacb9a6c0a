"""x / s, computed exactly and then converted."""

from collections.abc import Sequence

from halfcheck._core.formats import F32, FORMATS, IntFormat
from halfcheck._core.numbers import Answer, Number, decode, encode
from halfcheck._core.ops import Op
from halfcheck._operations.quantize.reference import SLACK, quotients
from halfcheck._operations.quantize.scaled.rules import CastRules

SCALES = (0x00800000, 0x7E800000)  # From 2^-126 to 2^126, the reciprocal is normal too.


def answer_to(op: Op, operands: Sequence[int], rules: CastRules, got: int | None) -> Answer:
    (x, s), fmt = operands, op.result
    if not SCALES[0] <= s <= SCALES[1]:
        return Answer(0, specified=False)
    found = quotients(decode(op.source, x, rules.flush_inputs), decode(F32, s).magnitude)
    if isinstance(fmt, IntFormat):
        codes = [_integer_code(fmt, q, rules) for q in (*found, _within_float32(found[0]))]
        return next((each for each in codes if each.bits == got), codes[0])
    answers = [encode(fmt, q, rules) for q in (*found, _within_float32(found[0]))]
    if got is None:
        return answers[0]
    fitting = (a for a in answers if a.bits == got or (fmt.is_nan(got) and fmt.is_nan(a.bits)))
    return next(fitting, answers[0])


def _integer_code(fmt: IntFormat, q: Number, rules: CastRules) -> Answer:
    if q.is_nan:
        return Answer(0, specified=False)
    wide = FORMATS["i32"]
    assert isinstance(wide, IntFormat)
    whole = wide.value(encode(wide, q, rules.changed(clamps_integers=True)).bits)
    lowest = fmt.lowest + 1 if rules.is_symmetric else fmt.lowest
    return Answer(min(max(whole + rules.zero_point, lowest), fmt.highest) & fmt.mask)


def _within_float32(q: Number) -> Number:
    if q.kind == "finite" and q.magnitude >= 2**128 * (1 - SLACK):
        return Number(q.negative, 1, kind="infinite")
    return Number(q.negative, 0) if q.kind == "finite" and q.magnitude * 2**126 < 1 else q
