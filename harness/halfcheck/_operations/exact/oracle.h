/* Operations whose result is a value of the format, under any Rules. */
#include "../floats/numbers.h"

HC_FN Answer step_from(const Operation *op, const Rules *r, Case in, Number a, Number b) {
    const Format *f = op->inputs;
    const i64 size = a.kind == IS_ZERO ? 0 : (i64)(in.a & ~f->sign_bit), from = a.negative ? -size : size;
    int is_up = op->kind == OP_NEXT_UP;
    if (op->kind == OP_NEXTAFTER) {
        const i64 other = b.kind == IS_ZERO ? 0 : (i64)(in.b & ~f->sign_bit), to = b.negative ? -other : other;
        if (from == to) return answer(other ? in.b : encode_zero(f, r, b), 1);
        is_up = to > from;
    }
    if (a.kind == IS_INFINITE && r->keeps_infinity) return answer(in.a, 1);
    const int by_bits = size ? r->stepping == STEPPING_AS_IF_POSITIVE || r->stepping == STEPPING_AS_IF_POSITIVE_BITS
                             : r->stepping == STEPPING_AS_IF_POSITIVE_BITS || r->stepping == STEPPING_ZERO_BY_BITS;
    if (by_bits) return answer((in.a + (is_up ? 1 : -1)) & low_bits(f->bits), 1);
    const i64 rank = from + (is_up ? 1 : -1);
    if (!rank) return answer(encode_zero(f, r, a), 1);
    const u64 reached = rank < 0 ? -rank : rank;
    if (reached <= f->max_finite) return answer(with_sign(f, rank < 0, reached), 1);
    return f->specials == SPECIALS_IEEE ? answer(with_sign(f, rank < 0, f->max_finite + 1), 1) : answer(0, 0);
}

/* Both are finite and not zero, and have at most 16 significant bits. */
HC_FN Number remainder_of(const Rules *r, Number a, Number b) {
    const int gap = a.exponent - b.exponent, opposed = a.negative != b.negative;
    if (gap < -16) return r->quotient == QUOTIENT_FLOORED && opposed ? b : a;
    /* Modulo twice the divisor, which also tells whether the quotient is odd. */
    const u64 divisor = b.significand >> 32;
    u64 left = (gap < 0 ? a.significand >> (32 - gap) : a.significand >> 32) % (2 * divisor);
    for (int places = gap; places > 0; places -= 30) left = (left << (places < 30 ? places : 30)) % (2 * divisor);
    const int is_odd = left >= divisor;
    left -= is_odd ? divisor : 0;
    const int goes_over = r->quotient == QUOTIENT_FLOORED ? opposed && left : r->quotient == QUOTIENT_NEAREST && 2 * left + is_odd > divisor;
    const int negative = r->quotient == QUOTIENT_FLOORED ? b.negative : a.negative != goes_over;
    return scaled(negative, goes_over ? divisor - left : left, b.exponent - 31);
}

HC_FAST int sign_read(const Rules *r, Number x) {
    if (is_a_nan(x)) return x.negative && !r->compares_with_zero && !r->drops_nan_sign;
    return x.negative && !(r->compares_with_zero && x.kind == IS_ZERO);
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    const Format *f = op->inputs;
    const int kind = op->kind, is_pair = op->arity == 2 && kind != OP_LDEXP;
    const u64 first = kind == OP_LDEXP ? in.b : in.a;
    Number a = decode(f + (kind == OP_LDEXP), r, first), b = is_pair ? decode(f, r, in.b) : a;
    f = kind == OP_LDEXP ? f + 1 : f;
    if ((kind == OP_SIGNBIT || kind == OP_COPYSIGN) && is_a_nan(b) && f->specials == SPECIALS_FNUZ) return answer(0, 0);
    if (kind == OP_SIGNBIT) return answer(sign_read(r, a), 1);
    if (kind == OP_ISNORMAL) {
        if (a.kind != IS_FINITE) return answer(a.kind == IS_ZERO && r->zero_is_normal, 1);
        return answer((first & ~f->sign_bit) >> f->fraction_bits || r->subnormals_are_normal, 1);
    }
    if (kind == OP_COPYSIGN) {
        a.negative = sign_read(r, b);
        if (is_a_nan(a) && f->specials != SPECIALS_FNUZ && r->nan != NAN_CUDA && r->nan != NAN_CANONICAL)
            return answer(with_sign(f, a.negative, first & ~f->sign_bit), 1);
        return encode(f, r, a);
    }
    if (either_nan(a, b)) return encode(f, r, second_nan_wins(r, a, b) ? b : a);
    if (kind == OP_NEXT_UP || kind == OP_NEXT_DOWN || kind == OP_NEXTAFTER) return step_from(op, r, in, a, b);
    if (kind == OP_FMOD) {
        if (a.kind == IS_INFINITE || b.kind == IS_ZERO) return encode(f, r, number(IS_QUIET, r->nan == NAN_X86, 0, 0));
        if (r->quotient == QUOTIENT_FLOORED && a.kind == IS_ZERO) a.negative = b.negative;
        if (r->quotient == QUOTIENT_FLOORED && a.negative != b.negative && b.kind == IS_INFINITE) a = b;
        return encode(f, r, a.kind == IS_FINITE && b.kind == IS_FINITE ? remainder_of(r, a, b) : a);
    }
    if (a.kind != IS_FINITE) return encode(f, r, a);
    if (kind == OP_LDEXP) {
        const int shift = (int)(u32)in.a;
        a.exponent += shift < -400 ? -400 : shift > 400 ? 400 : shift;
        return encode(f, r, a);
    }
    if (a.exponent < f->fraction_bits) a = scaled(a.negative, round_to_units(a, 0, r->rounding, 0), 0);
    if (!r->top_is_finite && magnitude_order(a, magnitude_of(f, f->max_finite)) > 0) return answer(0, 0);
    return encode(f, r, a);
}

#define HC_ROUNDS

/* Only ldexp rounds to the format. */
HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    Rules down = *r, up = *r;
    down.rounding = ROUNDING_DOWN, up.rounding = ROUNDING_UP;
    return op->kind == OP_LDEXP && (compute(op, &down, in).bits == code || compute(op, &up, in).bits == code);
}
