/* How wrong a result is. A family that rounds defines HC_ROUNDS, and has `is_neighbour`.
 * One whose results are no plain numbers defines HC_WEIGHS, and has its own `error_of`. */
#ifndef HC_WEIGHS

/* Codes in the order of their values. */
HC_FAST u64 rank_of_code(const Format *f, u64 code) {
    if (!f->is_signed) return code;
    if (is_integer(f)) return code ^ f->sign_bit;
    return code & f->sign_bit ? f->sign_bit - (code & ~f->sign_bit) : f->sign_bit + code;
}

/* 0 for a finite code, 1 for an infinity and 2 for a NaN. */
HC_FAST int class_of_code(const Format *f, u64 code) {
    return is_nan(f, code) ? 2 : !is_integer(f) && (code & ~f->sign_bit) > f->max_finite;
}

/* Of two equal errors, the one nearer to 1 is easier to read. Short codes leave it room below their distance. */
HC_FAST u32 plainness(const Format *f, u64 got, u64 expected) {
    if (is_integer(f) || f->bits > 16) return 0;
    const int binades = (int)(((got & ~f->sign_bit) >> f->fraction_bits) + ((expected & ~f->sign_bit) >> f->fraction_bits)) - 2 * f->bias;
    const int away = binades < 0 ? -binades : binades;
    return away < 63 ? 63 - away : 0;
}

/* 0 if the error is slight. Else the distance in codes as a float32 pattern, which keeps their
 * order in 31 bits, with NOT_FINITE above it where the two are not of one class. */
HC_SLOW u32 error_of(const Job *job, Case in, u64 got, u64 expected) {
    const Format *f = &job->op.result;
    if (got > low_bits(f->bits)) return ~0u;
    const int got_class = class_of_code(f, got), expected_class = class_of_code(f, expected);
    if (got_class == 2 && expected_class == 2) return 0;
    /* A NaN lies just beyond the largest value, on the other result's side. */
    const u64 beyond = f->max_finite + 1;
    if (got_class == 2) got = (expected & f->sign_bit) | beyond;
    if (expected_class == 2) expected = (got & f->sign_bit) | beyond;
    const u64 a = rank_of_code(f, got), b = rank_of_code(f, expected), distance = a > b ? a - b : b - a;
    if (got_class != expected_class) return 1u << 31 | bits_of((float)distance);
#ifdef HC_ROUNDS
    if (!got_class && (distance == 1 || !expected || expected == f->sign_bit) && is_neighbour(&job->op, job->rules, in, got)) return 0;
#endif
    return bits_of((float)distance) | plainness(f, got, expected);
}
#endif

/* On the device, the next family follows in the same source. */
#undef HC_ROUNDS
#undef HC_WEIGHS
