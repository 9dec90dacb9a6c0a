/* Integer division at any width: the right result, the models of faults, the critical numerators.
 * Values are bit patterns of that width. */

/* Passed by value, so that a kernel for one operation has these as constants. */
typedef struct {
    int bits, is_signed, is_remainder;
} Word;

HC_FAST Word word_of(const Operation *op) {
    if (op->kind != OP_QUOTIENT && op->kind != OP_REMAINDER) unknown_kind();
    Word w = {op->result.bits, op->result.is_signed, op->kind == OP_REMAINDER};
    return w;
}

HC_FAST u64 wrap(Word w, u64 x) { return x & low_bits(w.bits); }
HC_FAST u64 top_bit(Word w) { return 1ull << (w.bits - 1); }
HC_FAST int is_negative(Word w, u64 x) { return w.is_signed && (x & top_bit(w)); }
HC_FAST u64 magnitude_of(Word w, u64 x) { return is_negative(w, x) ? wrap(w, 0 - x) : x; }
HC_FAST u64 divide(Word w, u64 n, u64 d) { return w.bits <= 32 ? (u32)n / (u32)d : n / d; }
HC_FAST int differ(Word w, u64 a, u64 b) { return w.bits <= 32 ? (u32)a != (u32)b : a != b; }
HC_FAST int ceiling_log2(u64 x) { return x > 1 ? 64 - leading_zeros(x - 1) : 0; }

/* Whether low <= x <= high as values. */
HC_FAST int is_between(Word w, u64 x, u64 low, u64 high) {
    return w.bits <= 32 ? (u32)wrap(w, x - low) <= (u32)wrap(w, high - low) : x - low <= high - low;
}

HC_FAST int has_quotient(Word w, u64 n, u64 d) {
    return d != 0 && !(w.is_signed && n == top_bit(w) && d == low_bits(w.bits));
}

HC_FAST u64 true_quotient(Word w, u64 n, u64 d) {
    u64 q = divide(w, magnitude_of(w, n), magnitude_of(w, d));
    return is_negative(w, n ^ d) ? wrap(w, 0 - q) : q;
}

HC_FAST u64 from_quotient(Word w, u64 n, u64 d, u64 q) { return wrap(w, w.is_remainder ? n - q * d : q); }

/* floor((2^power - less) / d), for a power up to 128 and a result that is wanted modulo 2^64 */
HC_FAST u64 power_over(int power, int less, u64 d) {
    if (power < 64 && (d & (d - 1))) return ~0ull / d >> (64 - power); /* one division serves all */
    if (power + !less <= 64) return (low_bits(power) + !less) / d;
    return (u64)((((u128)1 << (power - 1)) * 2 - less) / d);
}

HC_FAST int takes_add_step(Word w, int adding, u64 d) {
    if (adding == ADDING_NEVER || adding == ADDING_ALWAYS) return adding == ADDING_ALWAYS;
    if (!(d & (d - 1))) return 0;
    if (adding == ADDING_SEARCHED && d == top_bit(w) + 1) return 1;
    int power = w.bits - 1 + ceiling_log2(d);
    u64 excess = wrap(w, (power_over(power, 1, d) + 1) * d);
    if (adding == ADDING_CAUTIOUS) return excess >= 1ull << (power - w.bits);
    u64 worst = divide(w, low_bits(w.bits), d) * d - 1;
    return w.bits <= 32 ? (excess * worst) >> power != 0 : ((u128)excess * worst) >> power != 0;
}

/* A sum that overflows the word loses the quotient's bits from here up. */
HC_FAST u64 surviving_bits(Word w, const Rules *r, u64 d) {
    return low_bits(w.bits - (takes_add_step(w, r->sum_overflows, d) ? ceiling_log2(d) : 0));
}

/* Whether the shift for this divisor is as wide as the word, and so does nothing. */
HC_FAST int has_wrapped_shift(Word w, const Rules *r, u64 d) {
    return r->shift_wraps && d > top_bit(w) && takes_add_step(w, r->shift_wraps, d);
}

/* Whether the model does more to this divisor than surviving_bits says. */
HC_FAST int has_other_fault(Word w, const Rules *r, u64 d) {
    return r->multiplier | r->most_negative | r->floors | r->patches[0].law | (d == 1 && r->by_one) | has_wrapped_shift(w, r, d);
}

HC_FN u64 short_multiplier_quotient(Word w, int multiplier, u64 n, u64 d) {
    int power = multiplier == MULTIPLIER_SHIFTED_CEILING ? w.bits - 1 + ceiling_log2(d) : w.bits;
    if (multiplier == MULTIPLIER_WIDE_FLOOR) {
        power += ceiling_log2(d);
        multiplier = MULTIPLIER_FLOOR;
    }
    int from_below = multiplier != MULTIPLIER_FLOOR && multiplier != MULTIPLIER_FLOOR_PLUS_ONE;
    int plus_one = multiplier != MULTIPLIER_FLOOR && multiplier != MULTIPLIER_BELOW;
    return (u64)((u128)(power_over(power, from_below, d) + plus_one) * n >> power);
}

#include "laws.h"

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    const Word w = word_of(op);
    const u64 d = in.a, n = in.b;
    if (!has_quotient(w, n, d)) return answer(0, 0);
    u64 q = true_quotient(w, n, d);
    if (d == 1 && r->by_one) {
        q = r->by_one == BY_ONE_ZERO ? 0 : r->by_one == BY_ONE_HALF ? n >> 1 : n - (n != 0);
    } else if (w.is_signed) {
        if (r->floors && is_negative(w, n ^ d) && wrap(w, q * d) != n) q -= 1;
        if (r->most_negative && (r->most_negative == MOST_NEGATIVE_NUMERATOR ? n : d) == top_bit(w))
            q = r->most_negative == MOST_NEGATIVE_ZERO ? 0 : 0 - q;
    } else if (has_wrapped_shift(w, r, d)) {
        q = (u64)((u128)wrap(w, power_over(2 * w.bits, 1, d) + 1) * n >> w.bits) + n;
    } else if (r->multiplier && (d > 1 || r->multiplies_for_one)) {
        q = short_multiplier_quotient(w, r->multiplier, n, d);
    } else {
        q &= surviving_bits(w, r, d);
    }
    const u64 result = from_quotient(w, n, d, q);
    return answer(r->patches[0].law ? patched(w, r, n, d, result) : result, 1);
}

/* The numerators at which a multiply-and-shift scheme errs first, and two random ones. */
HC_FAST void candidate_numerators(Word w, u64 low, u64 high, u64 seed, u64 d, u64 *n) {
    u64 step = d ? magnitude_of(w, d) : 1, size = wrap(w, high - low);
    u64 top = true_quotient(w, high, step) * step;
    u64 pivot = w.is_signed ? low : top_bit(w), near = true_quotient(w, pivot, step) * step;
    u64 chance = random_at(seed, d), other = w.bits <= 32 ? chance >> 32 : mix(chance);
    n[0] = low;
    n[1] = low + 1;
    n[2] = step - 1;
    n[3] = step;
    n[4] = high;
    n[5] = top;
    n[6] = top - 1;
    n[7] = near;
    n[8] = w.is_signed ? near + 1 : near - 1;
    n[9] = w.is_signed ? 0 - step : near + step;
    n[10] = w.is_signed ? 1 - step : near + step - 1;
    n[11] = w.is_signed ? 0 : pivot;
    n[12] = w.is_signed ? 1 : pivot + 1;
    n[13] = w.is_signed ? ~0ull : pivot - 1;
    n[14] = low + (w.bits <= 32 ? wrap(w, chance) * size >> w.bits : (u64)((u128)chance * size >> 64));
    n[15] = wrap(w, other) >> (chance & (w.bits - 1));
}

/* Returns a mask of those that are claimed, distinct and have a quotient (or d = 0). */
HC_FAST u32 critical_numerators(Word w, u64 low, u64 high, u64 seed, u64 d, u64 *n) {
    candidate_numerators(w, low, high, seed, d, n);
    u32 kept = 0;
    HC_UNROLL
    for (int i = 0; i < NUMERATORS; i++) {
        n[i] = wrap(w, n[i]);
        int fresh = is_between(w, n[i], low, high) && (!w.is_signed || !d || has_quotient(w, n[i], d));
        HC_UNROLL
        for (int j = 0; j < i; j++) fresh &= differ(w, n[j], n[i]);
        kept |= (u32)fresh << i;
    }
    return kept;
}
