/* Where a Patch holds, and what it gives there. See rules.py. */

HC_FN int has_divisor(Word w, int divisors, u64 d) {
    const u64 size = magnitude_of(w, d);
    const int negative = is_negative(w, d), is_power = !(size & (size - 1));
    switch (divisors) {
    case DIVISORS_ONE: return d == 1;
    case DIVISORS_MINUS_ONE: return size == 1 && negative;
    case DIVISORS_EITHER_ONE: return size == 1;
    case DIVISORS_POSITIVE_POWERS: return is_power && !negative;
    case DIVISORS_NEGATIVE_POWERS: return is_power && negative;
    case DIVISORS_POWERS: return is_power;
    case DIVISORS_NO_POWERS: return !is_power;
    case DIVISORS_POSITIVE: return !negative;
    case DIVISORS_NEGATIVE: return negative;
    case DIVISORS_MOST_NEGATIVE: return d == top_bit(w);
    case DIVISORS_TOP_HALF: return d >= top_bit(w);
    case DIVISORS_ABOVE_HALF: return d > top_bit(w);
    case DIVISORS_EVEN: return !is_power && !(d & 1);
    case DIVISORS_ODD: return !is_power && (d & 1);
    case DIVISORS_WIDE_MULTIPLIER: return takes_add_step(w, ADDING_NEEDED, d);
    case DIVISORS_ADD_STEP: return takes_add_step(w, ADDING_CAUTIOUS, d);
    case DIVISORS_SHORT: return d > 1 && !(d >> w.bits / 2);
    }
    return 1;
}

HC_FN int has_numerator(Word w, int numerators, u64 n, int is_multiple) {
    switch (numerators) {
    case NUMERATORS_NEGATIVE: return n >= top_bit(w);
    case NUMERATORS_POSITIVE: return n < top_bit(w);
    case NUMERATORS_MULTIPLES: return n && is_multiple;
    case NUMERATORS_MOST_NEGATIVE: return n == top_bit(w);
    case NUMERATORS_HIGHEST: return n == low_bits(w.bits - w.is_signed);
    case NUMERATORS_SHORT: return !(n >> w.bits / 2);
    }
    return 1;
}

/* Rounded to 24 bits, ties to even. `sticky` tells that the true value is a little more. */
HC_FN u128 to_24_bits(u128 x, int sticky) {
    const int length = x >> 64 ? 128 - leading_zeros((u64)(x >> 64)) : x ? 64 - leading_zeros((u64)x) : 0;
    if (length <= 24) return x;
    const u128 unit = (u128)1 << (length - 24), rest = x & (unit - 1);
    return x - rest + (2 * rest + (sticky || (x & unit)) > unit ? unit : 0);
}

/* Of magnitudes. In integers, as the oracle must not depend on the floating-point environment. */
HC_FN u64 float32_quotient(u64 n, u64 d) {
    const u128 top = to_24_bits(n, 0) << 32, bottom = to_24_bits(d, 0);
    return (u64)(to_24_bits(top / bottom, top % bottom != 0) >> 32);
}

HC_FN u64 quotient_by_law(Word w, int law, u64 n, u64 d, u64 q) {
    const u64 size = magnitude_of(w, d), rest = magnitude_of(w, wrap(w, n - q * d));
    const u64 outward = is_negative(w, n ^ d) ? ~0ull : 1;
    const Word other = {w.bits, !w.is_signed, 0}, half = {w.bits / 2, 0, 0};
    switch (law) {
    case LAW_ZERO: return 0;
    case LAW_NUMERATOR: return n;
    case LAW_NEGATED: return 0 - q;
    case LAW_FLOORED: return q - (rest && outward != 1);
    case LAW_CEILED: return q + (rest && outward == 1);
    case LAW_EUCLIDEAN: return q + (rest && is_negative(w, n) ? outward : 0);
    case LAW_NEAREST: return q + (rest >= size - rest ? outward : 0);
    case LAW_ONE_LESS: return q - outward;
    case LAW_ONE_MORE: return q + outward;
    case LAW_MINUS_ONE: return q - 1;
    case LAW_PLUS_ONE: return q + 1;
    case LAW_HALVED: return outward * (magnitude_of(w, q) >> 1);
    case LAW_DOUBLED: return 2 * q + (rest >= size - rest ? outward : 0);
    case LAW_OTHER_SIGNEDNESS: return true_quotient(other, n, d);
    case LAW_LOGICAL_SHIFT: return wrap(w, n + (is_negative(w, n) ? size - 1 : 0)) / size * (is_negative(w, d) ? ~0ull : 1);
    case LAW_LOW_HALVES: return wrap(half, d) ? wrap(half, n) / wrap(half, d) : 0;
    case LAW_SIGNED_PRODUCT: {
        const int power = half.bits - 1 + ceiling_log2(wrap(half, d)), spare = 64 - w.bits;
        return (u64)((i64)((power_over(power, 0, d) + 1) * n << spare) >> spare >> power);
    }
    case LAW_FLOAT32: return outward * float32_quotient(magnitude_of(w, n), size);
    }
    return q;
}

/* `result` is what the other rules give. */
HC_SLOW u64 patched(Word w, const Rules *r, u64 n, u64 d, u64 result) {
    const u64 q = true_quotient(w, n, d);
    for (int i = 0; i < MAX_PARTS && r->patches[i].law; i++) {
        const Patch *p = r->patches + i;
        if (p->spares_ones && magnitude_of(w, d) == 1) continue;
        if (!has_divisor(w, p->divisors, d) || !has_numerator(w, p->numerators, n, wrap(w, q * d) == n)) continue;
        result = from_quotient(w, n, d, quotient_by_law(w, p->law, n, d, q));
        if (p->law == LAW_NEGATED_RESULT) result = wrap(w, 0 - result);
        if (p->law == LAW_ZERO_RESULT) result = 0;
        if (p->law == LAW_MASKED_RESULT) result = wrap(w, n & (d - 1));
    }
    return result;
}
