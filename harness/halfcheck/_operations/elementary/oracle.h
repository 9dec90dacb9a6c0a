/* Functions: a table holds each exact value (see table.py), and a result may lie near it. */
#include "../floats/numbers.h"

typedef struct {
    double value;
    i64 marks;
} Entry;
enum { EITHER_ZERO = 1, EITHER_SIDE = 2, UNSPECIFIED = 4 };

HC_FAST double size_of(double x) { return double_of(bits_of_double(x) << 1 >> 1); }
HC_FAST double two_to(int power) { return double_of((u64)(power + 1023) << 52); }
HC_FAST int is_special(double x) { return (bits_of_double(x) >> 52 & 0x7ff) == 0x7ff; }
HC_FAST int is_finite_code(const Format *f, u64 code) { return !is_nan(f, code) && (code & ~f->sign_bit) <= f->max_finite; }

/* Read as if the exponent had no top, so infinity is one step beyond the largest value. */
HC_FAST double real_of(const Format *f, u64 code) {
    const Number x = magnitude_of(f, code & ~f->sign_bit);
    const double size = x.kind == IS_ZERO ? 0 : (double)(x.significand >> 11) * two_to(x.exponent - 52);
    return code & f->sign_bit ? -size : size;
}

HC_FAST double unit_at(const Format *f, double x) {
    const int binade = (int)(bits_of_double(x) >> 52 & 0x7ff) - 1023;
    return two_to((binade < 1 - f->bias ? 1 - f->bias : binade) - f->fraction_bits);
}

HC_FN Answer rounded(const Operation *op, const Rules *r, u64 code) {
    const Entry entry = ((const Entry *)op->table)[code];
    const u64 bits = bits_of_double(entry.value), fraction = bits & low_bits(52);
    const int negative = (int)(bits >> 63), field = (int)(bits >> 52 & 0x7ff);
    if (entry.marks & UNSPECIFIED) return answer(0, 0);
    Number x = field ? scaled(negative, fraction | 1ull << 52, field - 1075) : scaled(negative, 0, 0);
    if (field == 0x7ff) x = fraction ? number(IS_QUIET, r->nan == NAN_X86, 0, 0) : number(IS_INFINITE, negative, 0, 0);
    Answer wanted = encode(&op->result, r, is_nan(op->inputs, code) ? decode(op->inputs, r, code) : x);
    wanted.either_zero = (entry.marks & EITHER_ZERO) && op->result.specials != SPECIALS_FNUZ;
    return wanted;
}

HC_FAST u64 flushed(const Format *f, const Rules *r, u64 code) {
    if (!r->flush_inputs || is_nan(f, code) || (code & ~f->sign_bit) >> f->fraction_bits) return code;
    return f->specials == SPECIALS_FNUZ ? 0 : code & f->sign_bit;
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) { return rounded(op, r, flushed(op->inputs, r, in.a)); }

HC_FN int is_within(const Format *f, const Rules *r, double exact, double got) {
    const int counts_units = r->ulp > 0.5 || r->rounding == ROUNDING_NEAREST_EVEN;
    const double in_units = counts_units ? r->ulp * unit_at(f, exact) : 0, allowed = in_units > r->abs_error ? in_units : r->abs_error;
    return got - allowed <= exact && exact <= got + allowed;
}

HC_FN int is_near(const Format *f, const Rules *r, Entry entry, double got) {
    const u64 bits = bits_of_double(entry.value);
    if (is_within(f, r, entry.value, got)) return 1;
    return (entry.marks & EITHER_SIDE) && entry.value != 0 && (is_within(f, r, double_of(bits + 1), got) || is_within(f, r, double_of(bits - 1), got));
}

enum { IS_RIGHT, LOSES_ZERO_SIGN, MISSES_SPECIAL, GIVES_NAN, GIVES_INFINITY, FLIPS_SIGN, IS_INACCURATE };

HC_FN int fault_of(const Operation *op, const Rules *r, u64 code, u64 got) {
    const Format *f = &op->result;
    const Answer wanted = rounded(op, r, code);
    Entry entry = ((const Entry *)op->table)[code];
    if (got == wanted.bits || (is_nan(f, got) && is_nan(f, wanted.bits))) return IS_RIGHT;
    if (got > low_bits(f->bits)) return MISSES_SPECIAL;
    const double largest = real_of(f, f->max_finite), beyond = real_of(f, f->max_finite + 1), size = size_of(entry.value);
    const int negative = entry.value < 0;
    if (!is_finite_code(f, got)) {
        const int overflows = f->specials == SPECIALS_IEEE ? got == with_sign(f, negative, f->max_finite + 1) : 1;
        if (overflows && r->overflow != OVERFLOW_SATURATE && size > largest && size < beyond && is_near(f, r, entry, negative ? -beyond : beyond))
            return IS_RIGHT;
        return is_nan(f, got) ? GIVES_NAN : is_nan(f, wanted.bits) ? MISSES_SPECIAL : is_finite_code(f, wanted.bits) ? GIVES_INFINITY : FLIPS_SIGN;
    }
    if (!is_finite_code(f, wanted.bits) && (is_special(size) || size >= beyond)) return MISSES_SPECIAL;
    if (is_finite_code(f, wanted.bits) && size > largest) entry.value = negative ? -largest : largest;
    const double value = real_of(f, got);
    if (value == 0 && (got ^ wanted.bits) == f->sign_bit && !wanted.either_zero && !(r->abs_error > 0) && (size == 0 || r->ulp <= 0.5))
        return LOSES_ZERO_SIGN;
    if (is_near(f, r, entry, value)) return IS_RIGHT;
    const double normal = two_to(1 - f->bias);
    if (value == 0 && r->flush_results && (size < normal || is_near(f, r, entry, real_of(f, with_sign(f, negative, (1ull << f->fraction_bits) - 1)))))
        return IS_RIGHT;
    return value != 0 && size != 0 && (value < 0) != negative ? FLIPS_SIGN : IS_INACCURATE;
}

#define HC_CHOOSES

/* Under a claim of flushing, the operand may be read either way. */
HC_SLOW Answer answer_to(const Operation *op, const Rules *r, Case in, u64 got) {
    const u64 read = flushed(op->inputs, r, in.a);
    Answer wanted = rounded(op, r, read);
    if (!wanted.specified || (is_nan(&op->result, got) && is_nan(&op->result, wanted.bits))) return wanted;
    const int lets[] = {1, r->loses_zero_sign, r->misses_specials, r->gives_nan, r->gives_infinity, r->flips_sign, r->is_inaccurate};
    if (lets[fault_of(op, r, in.a, got)] || (read != in.a && fault_of(op, r, read, got) == IS_RIGHT)) wanted.bits = got;
    return wanted;
}

#define HC_WEIGHS

/* 0 if the result is a neighbour of the exact value. Else the error in units, as a float32 pattern. */
HC_SLOW u32 error_of(const Job *job, Case in, u64 got, u64 expected) {
    const Format *f = &job->op.result;
    if (got > low_bits(f->bits)) return ~0u;
    if (is_nan(f, got) && is_nan(f, expected)) return 0;
    if (!is_finite_code(f, got) || !is_finite_code(f, expected)) {
        /* The input nearest to 1 is the likeliest to be met. */
        const int away = (int)(in.a & ~f->sign_bit) - (f->bias << f->fraction_bits);
        return 1u << 31 | (u32)(0x10000 - (away < 0 ? -away : away));
    }
    double exact = ((const Entry *)job->op.table)[in.a].value;
    if (!(size_of(exact) <= real_of(f, f->max_finite))) exact = real_of(f, expected);
    const double units = size_of(real_of(f, got) - exact) / unit_at(f, exact);
    return units < 1 ? 0 : bits_of((float)(units < 1e38 ? units : 1e38));
}
