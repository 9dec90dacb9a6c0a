/* x / s, converted. In a case, a is s and b is x. */
#include "../scaling.h"

HC_FAST int is_a_scale(u64 bits) { return bits >= 0x00800000 && bits <= 0x7e800000; }
HC_FAST double scale_in(Case in) { return real_of(decode(&FLOAT32, &IEEE_RULES, in.a)); }

HC_FAST double quotient_in(const Operation *op, const Rules *r, Case in, int side) {
    return quotient_of(r, real_of(decode(op->inputs + 1, r, in.b)), scale_in(in), 1, side);
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    return is_a_scale(in.a) ? narrowed(&op->result, r, quotient_in(op, r, in, 0)) : answer(0, 0);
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
    for (int side = -1; side <= 1; side++) {
        if (side && !divides_loosely(r, scale_in(in))) continue;
        const Answer other = narrowed(&op->result, r, side ? quotient_in(op, r, in, side) : within_float32(q));
        if (other.bits == got || (is_nan(&op->result, got) && is_nan(&op->result, other.bits))) return other;
    }
    return wanted;
}

HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    return lies_beside(&op->result, number_of(quotient_in(op, r, in, 0)), code);
}

HC_FN int inner_conversion(const Operation *op, const Rules *r, Case in, u64 got, double *value, u64 *code) {
    *value = quotient_in(op, r, in, 0);
    *code = got;
    return is_a_scale(in.a) && is_power_of_two(scale_in(in));
}
