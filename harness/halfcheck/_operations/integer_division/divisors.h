/* The fast check of many numerators of one divisor. What it can't settle goes to judge_case. */

typedef struct {
    u64 d, surviving;
    u64 reciprocal; /* floor((2^64 - 1) / |d|) */
    int is_plain, is_wrong;
    /* The results that an overflowing sum explains, and the lowest n among them. */
    u32 count, narrow_n;
    u64 stamps, wide_n;
} Divisor;

HC_FAST Divisor begin_divisor(const Job *job, Word w, u64 d) {
    const Rules *model = &job->rules[job->steps];
    Divisor divisor = {d, 0, 0, d != 0 && job->has_shortcuts && !has_other_fault(w, model, d), 0, 0, ~0u, 0, ~0ull};
    if (divisor.is_plain) {
        divisor.reciprocal = ~0ull / magnitude_of(w, d);
        divisor.surviving = surviving_bits(w, model, d);
    }
    return divisor;
}

/* For 32-bit operands, (n + 1) * reciprocal / 2^64 falls short of (n + 1) / d, by at most 2^-32
 * and so by less than 1 / d. Its floor is therefore that of n / d. */
HC_FAST u64 quotient_by(Word w, const Divisor *divisor, u64 n) {
    if (w.bits > 32) return true_quotient(w, n, divisor->d | !divisor->d);
    u64 size = (u32)magnitude_of(w, n), high = divisor->reciprocal >> 32, low = (u32)divisor->reciprocal;
    u64 q = (high * size + high + ((low * size + low) >> 32)) >> 32;
    return is_negative(w, n ^ divisor->d) ? wrap(w, 0 - q) : q;
}

HC_FAST int follows_model(Word w, const Divisor *divisor, u64 n, u64 got) {
    u64 modelled = from_quotient(w, n, divisor->d, quotient_by(w, divisor, n) & divisor->surviving);
    return divisor->is_plain & !differ(w, got, modelled) & (!w.is_signed || has_quotient(w, n, divisor->d));
}

/* Count a result if it follows the model and is wrong, without a branch. Returns whether it is
 * left for judge_case. `is_judged` is 0 for a case that is not to be judged at all. */
HC_FAST u32 screen_numerator(Word w, Divisor *divisor, u32 is_judged, u64 n, u64 got) {
    u32 follows = is_judged & (u32)follows_model(w, divisor, n, got);
    u32 wrong = follows & (u32)differ(w, got, from_quotient(w, n, divisor->d, quotient_by(w, divisor, n)));
    divisor->count += wrong;
    divisor->stamps += stamp(n, got) & (0 - wrong);
    u32 narrow = (u32)n | (wrong - 1);
    divisor->narrow_n = narrow < divisor->narrow_n ? narrow : divisor->narrow_n;
    if (w.bits > 32 && wrong && n < divisor->wide_n) divisor->wide_n = n;
    return is_judged ^ follows;
}

HC_FAST void judge_numerator(const Job *job, Sink *sink, Word w, Divisor *divisor, u64 n, u64 got) {
    Case in = {divisor->d, n, 0};
    if (screen_numerator(w, divisor, 1, n, got)) divisor->is_wrong |= judge_case(job, sink, in, got);
}

/* The numerators of one 32-bit divisor whose shift wraps. Their quotients are 0 or 1, and come out
 * huge. It takes the results that follow the model out of the mask `left`, and returns the rest. */
HC_FAST u32 judge_wrapped_shift(const Job *job, Sink *sink, Word w, Divisor *divisor, u32 left, const u64 *n, const u32 *got) {
    const Rules *model = &job->rules[job->steps];
    const u64 d = divisor->d;
    if (w.bits != 32 || w.is_signed || !job->has_shortcuts || model->patches[0].law || !has_wrapped_shift(w, model, d)) return left;
    const u32 multiplier = (u32)(~0ull / d + 1);
    u32 count = 0, stamps = 0, lowest = ~0u;
    u64 worst = 0;
    HC_UNROLL
    for (int k = 0; k < NUMERATORS; k++) {
        const u32 x = (u32)n[k], q = (u32)((u64)multiplier * x >> 32) + x;
        const u32 expected = (u32)from_quotient(w, x, d, x >= d);
        /* A quotient of 0 or 1 may be the work of another step of the model. */
        const u32 is_taken = (left >> k & 1) & (q > 1) & (got[k] == (u32)from_quotient(w, x, d, q)) & (got[k] != expected);
        const u64 error = bits_of((float)(got[k] > expected ? got[k] - expected : expected - got[k]));
        const u64 rank = is_taken ? error << 32 | ~x : 0;
        count += is_taken, left ^= is_taken << k;
        stamps += stamp(x, got[k]) & (0 - is_taken);
        lowest = is_taken && x <= lowest ? x : lowest;
        worst = rank > worst ? rank : worst;
    }
    if (!count) return left;
    int step = 0;
    while (job->rules[step + 1].shift_wraps != model->shift_wraps) step++;
    const u64 ends[2] = {lowest, (u32)~worst};
    u64 came[2], expected[2];
    for (int i = 0; i < 2; i++) {
        came[i] = from_quotient(w, ends[i], d, (multiplier * ends[i] >> 32) + ends[i]);
        expected[i] = from_quotient(w, ends[i], d, ends[i] >= d);
    }
    const Cell cases = {count, weight(d, d) * stamps, d, lowest, came[0], expected[0], d, lowest, ~0ull,
                        worst >> 32, d, ends[1], came[1], expected[1]};
    record(sink, OUTCOME_STEP + step, octave_place(0, d), cases);
    divisor->is_wrong = 1;
    return left;
}

/* Returns whether any result violated the claim. */
HC_FAST int end_divisor(const Job *job, Sink *sink, Word w, const Divisor *divisor) {
    if (!divisor->count) return divisor->is_wrong;
    u64 d = divisor->d, n = w.bits > 32 ? divisor->wide_n : divisor->narrow_n;
    u64 q = quotient_by(w, divisor, n);
    int step = 0;
    while (job->rules[step + 1].sum_overflows != job->rules[job->steps].sum_overflows) step++;
    /* The sum loses one and the same bit of every quotient, so the lowest case is also the worst. */
    u64 got = from_quotient(w, n, d, q & divisor->surviving), expected = from_quotient(w, n, d, q);
    Cell cases = cell_of(divisor->count, weight(d, d) * divisor->stamps, d, n, got, expected, bits_of((float)(got > expected ? got - expected : expected - got)));
    cases.least = n;
    record(sink, OUTCOME_STEP + step, octave_place(is_negative(w, d), magnitude_of(w, d)), cases);
    return 1;
}
