/* Every floating-point operation, under any Rules. */
#ifndef HC_OPERATIONS_H
#define HC_OPERATIONS_H

#include "numbers.h"

HC_FAST Number invalid(const Rules *r) { return number(IS_QUIET, r->nan == NAN_X86, 0, 0); }
HC_FAST int either_nan(Number a, Number b) { return a.kind >= IS_QUIET || b.kind >= IS_QUIET; }

HC_FAST int second_nan_wins(const Rules *r, Number a, Number b) {
    return a.kind < IS_QUIET || (r->nan == NAN_ARM && b.kind > a.kind);
}

HC_FAST int magnitude_order(Number a, Number b) {
    if (a.kind != b.kind) return a.kind - b.kind;
    if (a.exponent != b.exponent) return a.exponent - b.exponent;
    return (a.significand > b.significand) - (a.significand < b.significand);
}

/* Significands have at most 32 bits, so only a far smaller operand is jammed. */
HC_FN Number sum(const Rules *r, Number a, Number b) {
    int opposed = a.negative != b.negative, order = magnitude_order(a, b);
    if (opposed && order == 0)
        return a.kind == IS_INFINITE ? invalid(r) : scaled(r->rounding == ROUNDING_DOWN, 0, 0);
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
        return a.kind == IS_ZERO || b.kind == IS_ZERO ? invalid(r) : number(IS_INFINITE, negative, 0, 0);
    return scaled(negative, (a.significand >> 32) * (b.significand >> 32), a.exponent + b.exponent - 62);
}

HC_FN Number quotient(const Rules *r, Number a, Number b) {
    int negative = a.negative != b.negative;
    if (a.kind != IS_FINITE || b.kind != IS_FINITE)
        return a.kind == b.kind ? invalid(r) : number(a.kind > b.kind ? IS_INFINITE : IS_ZERO, negative, 0, 0);
    u64 divisor = b.significand >> 48;
    u64 whole = a.significand / divisor | (a.significand % divisor != 0);
    return scaled(negative, whole, a.exponent - b.exponent - 48);
}

HC_SLOW Number square_root(const Rules *r, Number x) {
    if (x.negative && x.kind != IS_ZERO) return invalid(r);
    if (x.kind != IS_FINITE) return x;
    int shift = 2 - (x.exponent & 1) + 1; /* leaves an even power of two */
    u64 square = x.significand >> shift, root = 0;
    for (u64 bit = 1ull << 31; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= square) root += bit;
    return scaled(0, root << 1 | (root * root != square), (x.exponent - 63 + shift) / 2 - 1);
}

/* The result of a conversion or of arithmetic, before it is rounded. */
HC_FAST Number exact(const Operation *op, const Rules *r, Case in) {
    Number a = decode(&op->source, r, in.a);
    if (op->arity == 1) return op->kind == OP_SQRT && a.kind < IS_QUIET ? square_root(r, a) : a;
    Number b = decode(&op->source, r, in.b);
    int kind = op->kind;
    if (kind == OP_MULADD) {
        a = either_nan(a, b) ? (second_nan_wins(r, a, b) ? b : a) : product(r, a, b);
        if (r->unfused) a = decode(&op->result, r, encode(&op->result, r, a).bits);
        b = decode(&op->source, r, in.c);
    }
    if (either_nan(a, b)) return second_nan_wins(r, a, b) ? b : a;
    if (kind == OP_MUL) return product(r, a, b);
    if (kind == OP_DIV) return quotient(r, a, b);
    b.negative ^= kind == OP_SUB;
    return sum(r, a, b);
}

HC_FAST int value_order(Number a, Number b) {
    if (a.kind == IS_ZERO && b.kind == IS_ZERO) return 0;
    if (a.negative != b.negative) return b.negative - a.negative;
    return a.negative ? magnitude_order(b, a) : magnitude_order(a, b);
}

/* An integer that orders as a faulty comparison orders the code. */
HC_FAST i64 bit_rank(const Format *f, int comparing, u64 code) {
    i64 magnitude = (i64)(code & ~sign_bit(f));
    if (!(code & sign_bit(f)) || comparing == COMPARING_UNSIGNED) return (i64)code;
    if (comparing == COMPARING_SIGNED) return magnitude - (i64)sign_bit(f);
    return -magnitude - (comparing != COMPARING_NAN_AS_NUMBER);
}

HC_FN int compare(const Operation *op, const Rules *r, Case in) {
    Number a = decode(&op->source, r, in.a), b = decode(&op->source, r, in.b);
    int by_bits = r->comparing >= COMPARING_UNSIGNED && r->comparing <= COMPARING_NAN_AS_NUMBER;
    if (either_nan(a, b) && !by_bits)
        return r->comparing == COMPARING_UNORDERED_TRUE
               || (op->kind == OP_NE && r->comparing != COMPARING_UNORDERED_FALSE);
    i64 order = by_bits || r->comparing == COMPARING_ZEROS_DIFFER
                    ? bit_rank(&op->source, r->comparing, in.a) - bit_rank(&op->source, r->comparing, in.b)
                    : value_order(a, b);
    switch (op->kind) {
    case OP_EQ: return order == 0;
    case OP_NE: return order != 0;
    case OP_LT: return order < 0;
    case OP_LE: return order <= 0;
    case OP_GT: return order > 0;
    default: return order >= 0;
    }
}

HC_FN Outcome choose(const Operation *op, const Rules *r, Case in) {
    Number a = decode(&op->source, r, in.a), b = decode(&op->source, r, in.b);
    int second;
    if (r->comparing) {
        i64 order = bit_rank(&op->source, r->comparing, in.a) - bit_rank(&op->source, r->comparing, in.b);
        return outcome((op->kind == OP_MIN ? order > 0 : order < 0) ? in.b : in.a, 1);
    }
    if (!either_nan(a, b)) {
        int order = value_order(a, b), by_position = r->tie == TIE_FIRST || r->tie == TIE_SECOND;
        if (!order && !by_position) order = b.negative - a.negative;
        second = order ? (order > 0) == (op->kind == OP_MIN) : r->tie == TIE_SECOND;
    } else if (r->unordered >= UNORDERED_FIRST) {
        second = r->unordered == UNORDERED_SECOND;
        if ((second ? b : a).kind >= IS_QUIET) return outcome(second ? in.b : in.a, 1);
    } else {
        int signals = r->unordered == UNORDERED_IGNORE_QUIET && (a.kind == IS_SIGNALLING || b.kind == IS_SIGNALLING);
        int propagates = r->unordered == UNORDERED_PROPAGATE || signals || (a.kind >= IS_QUIET && b.kind >= IS_QUIET);
        second = propagates ? second_nan_wins(r, a, b) : a.kind >= IS_QUIET;
    }
    return encode(&op->result, r, second ? b : a);
}

HC_FN Outcome change_sign(const Operation *op, const Rules *r, u64 code) {
    const Format *f = &op->source;
    Number x = decode(f, r, code);
    x.negative = op->kind == OP_NEG && !x.negative;
    if (x.kind >= IS_QUIET && r->nan < NAN_CUDA && f->specials != SPECIALS_FNUZ)
        return outcome(with_sign(f, x.negative, code & ~sign_bit(f)), 1);
    return encode(f, r, x);
}

HC_SLOW Outcome compute_float(const Operation *op, const Rules *r, Case in) {
    if (op->kind <= OP_MULADD) return encode(&op->result, r, exact(op, r, in));
    if (op->kind <= OP_ABS) return change_sign(op, r, in.a);
    if (op->kind <= OP_MAX) return choose(op, r, in);
    if (op->kind <= OP_GE) return outcome(compare(op, r, in), 1);
    int kind = decode(&op->source, r, in.a).kind;
    switch (op->kind) {
    case OP_ISNAN: return outcome(kind >= IS_QUIET, 1);
    case OP_ISINF: return outcome(kind == IS_INFINITE, 1);
    case OP_ISFINITE: return outcome(kind <= IS_FINITE, 1);
    default: return outcome(r->comparing ? in.a != 0 : kind != IS_ZERO, 1);
    }
}

#endif
