/* Comparisons, min and max, and the tests of what a value is, under any Rules. */
#include "../floats/numbers.h"
#include "../floats/regions.h"

HC_FAST int value_order(Number a, Number b) {
    if (a.kind == IS_ZERO && b.kind == IS_ZERO) return 0;
    if (a.negative != b.negative) return b.negative - a.negative;
    return a.negative ? magnitude_order(b, a) : magnitude_order(a, b);
}

/* An integer that orders as a faulty comparison orders the code. */
HC_FAST i64 bit_rank(const Format *f, int comparing, u64 code) {
    i64 magnitude = (i64)(code & ~f->sign_bit);
    if (comparing == COMPARING_MAGNITUDES) return magnitude;
    if (!(code & f->sign_bit) || comparing == COMPARING_UNSIGNED) return (i64)code;
    if (comparing == COMPARING_SIGNED) return magnitude - (i64)f->sign_bit;
    return -magnitude - (comparing != COMPARING_NAN_AS_NUMBER);
}

HC_FN int compare(const Operation *op, const Rules *r, Case in) {
    Number a = decode(op->inputs, r, in.a), b = decode(op->inputs, r, in.b);
    int by_bits = r->comparing == COMPARING_UNSIGNED || r->comparing == COMPARING_SIGNED || r->comparing == COMPARING_MAGNITUDES
                  || r->comparing == COMPARING_SIGN_MAGNITUDE || r->comparing == COMPARING_NAN_AS_NUMBER;
    if (r->tests_zeros && a.kind == IS_ZERO && b.kind == IS_ZERO) by_bits = 0;
    if ((is_a_nan(a) && (!by_bits || r->tests_first)) || (is_a_nan(b) && (!by_bits || r->tests_second)))
        return r->comparing == COMPARING_UNORDERED_TRUE
               || (op->kind == OP_NE && r->comparing != COMPARING_UNORDERED_FALSE);
    i64 order = by_bits || r->comparing == COMPARING_ZEROS_DIFFER
                    ? bit_rank(op->inputs, r->comparing, in.a) - bit_rank(op->inputs, r->comparing, in.b)
                    : value_order(a, b);
    const int signs = 1 << a.negative | 1 << b.negative;
    if (!order && (r->equal_is_flipped & signs) == signs) return op->kind == OP_LT || op->kind == OP_GT;
    switch (op->kind) {
    case OP_EQ: return order == 0;
    case OP_NE: return order != 0;
    case OP_LT: return order < 0;
    case OP_LE: return order <= 0;
    case OP_GT: return order > 0;
    case OP_GE: return order >= 0;
    }
    unknown_kind();
    return 0;
}

HC_FN Answer choose(const Operation *op, const Rules *r, Case in) {
    Number a = decode(op->inputs, r, in.a), b = decode(op->inputs, r, in.b);
    int second;
    if (r->comparing) {
        i64 order = bit_rank(op->inputs, r->comparing, in.a) - bit_rank(op->inputs, r->comparing, in.b);
        return answer((op->kind == OP_MIN ? order > 0 : order < 0) ? in.b : in.a, 1);
    }
    if (!either_nan(a, b)) {
        int order = value_order(a, b), by_position = r->tie == TIE_FIRST || r->tie == TIE_SECOND;
        if (!order && !by_position) order = b.negative - a.negative;
        second = order ? (order > 0) == (op->kind == OP_MIN) : r->tie == TIE_SECOND;
    } else if (r->unordered == UNORDERED_FIRST || r->unordered == UNORDERED_SECOND) {
        second = r->unordered == UNORDERED_SECOND;
        if (is_a_nan(second ? b : a)) return answer(second ? in.b : in.a, 1);
    } else {
        int signals = r->unordered == UNORDERED_IGNORE_QUIET && (a.kind == IS_SIGNALLING || b.kind == IS_SIGNALLING);
        int propagates = r->unordered == UNORDERED_PROPAGATE || signals || (is_a_nan(a) && is_a_nan(b));
        second = propagates ? second_nan_wins(r, a, b) : is_a_nan(a);
    }
    return encode(&op->result, r, second ? b : a);
}

HC_FAST int passes_nan_test(const Format *f, const Rules *r, u64 code) {
    const u64 bits = (u64)r->nan_test_bits;
    switch (r->nan_test) {
    case NAN_TEST_EQUALS: return code == bits;
    case NAN_TEST_MAGNITUDE_EQUALS: return (code & ~f->sign_bit) == bits;
    case NAN_TEST_ANY_SET: return (code & bits) != 0;
    }
    return 1;
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    const Format *f = op->inputs;
    if (op->kind == OP_MIN || op->kind == OP_MAX) {
        Answer chosen = choose(op, r, in);
        chosen.either_zero = r->tie == TIE_EITHER && (in.a ^ in.b) == f->sign_bit && f->specials != SPECIALS_FNUZ;
        return chosen;
    }
    if (op->arity == 2) return answer(compare(op, r, in), 1);
    Number x = decode(f, r, in.a);
    const Patch *patch = patch_at(r, x, in.a);
    if (patch) return answer(patch->value, 1);
    switch (op->kind) {
    case OP_ISNAN: return answer(is_a_nan(x) && passes_nan_test(f, r, in.a), 1);
    case OP_ISINF: return answer(x.kind == IS_INFINITE, 1);
    case OP_ISFINITE: return answer(x.kind == IS_ZERO || x.kind == IS_FINITE, 1);
    case OP_NONZERO: return answer(r->comparing ? in.a != 0 : x.kind != IS_ZERO, 1);
    }
    unknown_kind();
    return answer(0, 0);
}
