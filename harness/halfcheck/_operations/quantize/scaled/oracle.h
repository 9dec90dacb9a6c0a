/* x / s, converted. In a case, a is s and b is x. */
#include "../scaling.h"

HC_FAST int is_a_scale(u64 bits) { return bits >= 0x00800000 && bits <= 0x7e800000; }
HC_FAST double scale_in(Case in) { return real_of(decode(&FLOAT32, &IEEE_RULES, in.a)); }

HC_FAST double quotient_in(const Operation *op, const Rules *r, Case in, int side) {
    return quotient_of(r, real_of(decode(op->inputs + 1, r, in.b)), scale_in(in), 1, side);
}

/* An integer is rounded, moved by the zero point, and clamped. */
HC_FN Answer code_of(const Format *f, const Rules *r, double q) {
    if (!is_integer(f)) return narrowed(f, r, q);
    if (q != q) return answer(0, 0);
    const double lowest = f->is_signed ? r->is_symmetric - (double)f->sign_bit : 0, highest = (double)low_bits(f->bits - f->is_signed);
    if (r->via_bits) q = to_precision(q, r->via_bits);
    if (r->adds_zero_first && size_of(q) < 0x1p60) q = to_precision(q + r->zero_point, 24);
    const Number n = number_of(q);
    if (n.kind == IS_FINITE && n.exponent < 52) q = (n.negative ? -1 : 1) * (double)round_to_units(n, 0, r->rounding, 0);
    if (r->via_integer_bits && !(size_of(q) < power_of_two(r->via_integer_bits - 1))) q = -power_of_two(r->via_integer_bits - 1);
    q += r->adds_zero_first ? 0 : r->zero_point;
    if (r->overflow == OVERFLOW_WRAPS) q = size_of(q) < 0x1p31 ? q : 0;
    else q = q < lowest ? lowest : q > highest ? highest : q;
    return answer((u64)(long long)q & low_bits(f->bits), 1);
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    return is_a_scale(in.a) ? code_of(&op->result, r, quotient_in(op, r, in, 0)) : answer(0, 0);
}

/* What float32 makes of a quotient beyond its normal range. */
HC_FAST double within_float32(double q) {
    return size_of(q) >= 0x1.fffffp127 ? q * 0x1p1000 : size_of(q) < 0x1p-126 ? q * 0 : q;
}

#define HC_CHOOSES
HC_SLOW Answer answer_to(const Operation *op, const Rules *r, Case in, u64 got) {
    const Answer wanted = compute(op, r, in);
    if (got == wanted.bits || !wanted.specified || r->division != DIVISION_NEAR) return wanted;
    const double q = quotient_in(op, r, in, 0);
    if (!is_finite(q)) return wanted;
    /* The slack of so large a quotient spans several codes, and all of them once it wraps. */
    if (is_integer(&op->result) && r->overflow == OVERFLOW_WRAPS && size_of(q) >= 0x1p19) return answer(got, 1);
    for (int side = -1; side <= 1; side++) {
        if (side && !divides_loosely(r, scale_in(in))) continue;
        const Answer other = code_of(&op->result, r, side ? quotient_in(op, r, in, side) : within_float32(q));
        if (other.bits == got || (is_nan(&op->result, got) && is_nan(&op->result, other.bits))) return other;
    }
    return wanted;
}

HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    return lies_beside(&op->result, number_of(quotient_in(op, r, in, 0) + r->zero_point), code);
}

HC_FN int inner_conversion(const Operation *op, const Rules *r, Case in, u64 got, double *value, u64 *code) {
    *value = quotient_in(op, r, in, 0);
    *code = got;
    return !r->zero_point && is_a_scale(in.a) && is_power_of_two(scale_in(in));
}
