/* Conversions and arithmetic, under any Rules. */
#include "../floats/numbers.h"

HC_FAST Number invalid(const Rules *r, int negative) {
    if (!r->invalid) return number(IS_QUIET, r->nan == NAN_X86, 0, 0);
    const int is_signed = r->invalid == INVALID_INFINITY || r->invalid == INVALID_ZERO;
    return number(r->invalid < INVALID_ZERO ? IS_INFINITE : IS_ZERO, negative && is_signed, 0, 0);
}

HC_FAST Number cancelled(const Rules *r, Number a) {
    if (!r->cancelling || (r->cancels_zeros_rightly && a.kind == IS_ZERO)) return scaled(r->rounding == ROUNDING_DOWN, 0, 0);
    return scaled(r->cancelling == CANCELLING_NEGATIVE || a.negative == (r->cancelling == CANCELLING_FIRST), 0, 0);
}

/* Significands have at most 32 bits, so only a far smaller operand is jammed. */
HC_FN Number sum(const Rules *r, Number a, Number b) {
    int opposed = a.negative != b.negative, order = magnitude_order(a, b);
    if (opposed && order == 0)
        return a.kind == IS_INFINITE ? invalid(r, a.negative) : cancelled(r, a);
    Number large = order < 0 ? b : a, small = order < 0 ? a : b;
    if (large.kind != IS_FINITE || small.kind == IS_ZERO) return large;
    int shift = large.exponent - small.exponent + 1;
    u64 top = large.significand >> 1;
    u64 aligned = shift > 63 ? 1 : small.significand >> shift | (small.significand << (64 - shift) != 0);
    return scaled(large.negative, opposed ? top - aligned : top + aligned, large.exponent - 62);
}

HC_FN Number product(const Rules *r, Number a, Number b) {
    int negative = a.negative != b.negative;
    if (a.kind == IS_INFINITE || b.kind == IS_INFINITE)
        return a.kind == IS_ZERO || b.kind == IS_ZERO ? invalid(r, negative) : number(IS_INFINITE, negative, 0, 0);
    return scaled(negative, (a.significand >> 32) * (b.significand >> 32), a.exponent + b.exponent - 62);
}

/* It keeps 16 bits of the divisor. check_limits, in oracle.py, holds formats to both limits. */
HC_FN Number quotient(const Rules *r, Number a, Number b) {
    int negative = a.negative != b.negative;
    if (a.kind != IS_FINITE || b.kind != IS_FINITE)
        return a.kind == b.kind ? invalid(r, negative) : number(a.kind > b.kind ? IS_INFINITE : IS_ZERO, negative, 0, 0);
    u64 divisor = b.significand >> 48;
    u64 whole = a.significand / divisor | (a.significand % divisor != 0);
    return scaled(negative, whole, a.exponent - b.exponent - 48);
}

HC_SLOW Number square_root(const Rules *r, Number x) {
    if (x.negative && x.kind != IS_ZERO) return invalid(r, 1);
    if (x.kind != IS_FINITE) return x;
    int shift = 2 - (x.exponent & 1) + 1; /* leaves an even power of two */
    u64 square = x.significand >> shift, root = 0;
    for (u64 bit = 1ull << 31; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= square) root += bit;
    return scaled(0, root << 1 | (root * root != square), (x.exponent - 63 + shift) / 2 - 1);
}

/* The result before it is rounded. */
HC_FAST Number exact(const Operation *op, const Rules *r, Case in) {
    const int kind = op->kind;
    Number a = decode(op->inputs, r, in.a);
    if (kind == OP_CONVERT) return a;
    if (kind == OP_SQRT) return is_a_nan(a) ? a : square_root(r, a);
    Number b = decode(op->inputs + 1, r, in.b);
    if (kind == OP_MULADD) {
        a = either_nan(a, b) ? (second_nan_wins(r, a, b) ? b : a) : product(r, a, b);
        if (r->unfused) a = decode(&op->result, r, encode(&op->result, r, a).bits);
        b = decode(op->inputs + 2, r, in.c);
    }
    if (either_nan(a, b)) return second_nan_wins(r, a, b) ? b : a;
    if (kind == OP_MUL) return product(r, a, b);
    if (kind == OP_DIV) return quotient(r, a, b);
    if (kind != OP_ADD && kind != OP_SUB && kind != OP_MULADD) unknown_kind();
    b.negative ^= kind == OP_SUB;
    return sum(r, a, b);
}

HC_FN Answer change_sign(const Operation *op, const Rules *r, u64 code) {
    const Format *f = op->inputs;
    Number x = decode(f, r, code);
    x.negative = op->kind == OP_NEG && !x.negative;
    if (is_a_nan(x) && r->nan != NAN_CUDA && r->nan != NAN_CANONICAL && f->specials != SPECIALS_FNUZ)
        return answer(with_sign(f, x.negative, code & ~f->sign_bit), 1);
    return encode(f, r, x);
}

HC_SLOW Answer unpatched(const Operation *op, const Rules *r, Case in) {
    if (op->kind == OP_NEG || op->kind == OP_ABS) return change_sign(op, r, in.a);
    return encode(&op->result, r, exact(op, r, in));
}

#include "laws.h"

HC_FAST Answer compute(const Operation *op, const Rules *r, Case in) {
    const Answer plain = unpatched(op, r, in);
    return r->patches[0].law ? patched(op, r, in, plain) : plain;
}

#define HC_ROUNDS

/* Whether no other value of the format lies between the exact result and this finite code. */
HC_FAST int lies_beside(const Format *f, Number x, u64 code) {
    const u64 magnitude = is_integer(f) ? integer_magnitude(f, code) : code & ~f->sign_bit;
    if (x.kind > IS_FINITE || (magnitude && has_sign(f, code) != x.negative)) return 0;
    return (!magnitude || magnitude_order(x, magnitude_of(f, magnitude - 1)) > 0)
           && magnitude_order(x, magnitude_of(f, magnitude + 1)) < 0;
}

HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    return op->kind != OP_NEG && op->kind != OP_ABS && lies_beside(&op->result, exact(op, r, in), code);
}
