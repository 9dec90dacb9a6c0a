/* Stochastic rounding, case by case: either neighbour will do. distribution.py tests how often. */
#include "../floats/numbers.h"

HC_FN Answer neighbour(const Operation *op, const Rules *r, Number x, int is_away) {
    Rules fixed = *r;
    fixed.rounding = is_away ? ROUNDING_AWAY : ROUNDING_TOWARD_ZERO;
    /* From a whole unit beyond the largest value, nothing rounds back to it. */
    if (r->overflow == OVERFLOW_BY_ROUNDING) fixed.overflow = OVERFLOW_INFINITE;
    return encode(&op->result, &fixed, x);
}

/* r is added below the last place and the sum is cut. With no r, the nearer neighbour is shown. */
HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    const Format *f = &op->result;
    const Number x = decode(op->inputs, r, in.a);
    const int lowest = f->subnormals - f->bias, bits = r->random_bits ? r->random_bits : 1;
    const int unit = (x.exponent < lowest ? lowest : x.exponent) - f->fraction_bits;
    const u64 dropped = x.kind == IS_FINITE ? round_to_units(x, unit - bits, ROUNDING_TOWARD_ZERO, 0) & low_bits(bits) : 0;
    return neighbour(op, r, x, (dropped + (r->random_bits ? in.b & low_bits(bits) : 1)) >> bits != 0);
}

#define HC_CHOOSES

HC_SLOW Answer answer_to(const Operation *op, const Rules *r, Case in, u64 got) {
    const Format *f = &op->result;
    const Number x = decode(op->inputs, r, in.a);
    const u64 inner = neighbour(op, r, x, 0).bits, outer = neighbour(op, r, x, 1).bits, size = got & ~f->sign_bit;
    Answer wanted = compute(op, r, in);
    if (!wanted.specified || (is_nan(f, got) && is_nan(f, wanted.bits))) return wanted;
    const int carries = outer != inner && !(outer & low_bits(f->fraction_bits));
    const int is_let = got == inner || got == outer || (is_nan(f, got) && is_nan(f, outer)) ? 1
                       : is_a_nan(x) ? (size == f->max_finite + 1 ? r->nan_gives_infinity : r->nan_gives_number)
                       : is_nan(f, got) ? r->gives_nan
                       : !size && (got ^ inner) == f->sign_bit ? r->loses_zero_sign
                       : carries && got == (inner & ~low_bits(f->fraction_bits)) ? r->drops_carry : r->strays;
    if (is_let) wanted.bits = got;
    return wanted;
}

#define HC_ROUNDS

HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    const u64 inner = neighbour(op, r, decode(op->inputs, r, in.a), 0).bits;
    return !((code | inner) & ~op->result.sign_bit);
}
