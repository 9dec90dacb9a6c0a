/* Many 32-bit divisors on the host, in one claimed range. Each gets NUMERATORS places, so that all
 * loops have a fixed length. A place that is not kept holds the range's top, and is not judged. */

typedef u32 Lanes __attribute__((vector_size(32), may_alias, aligned(4)));
enum { LANES = 8, AT_ONCE = 64 };

HC_FAST void lay_out(const Job *job, Word w, u32 count, const u64 *divisors, u64 *restrict d, u64 *restrict n, u32 *restrict kept) {
    const u32 low = (u32)job->setup.low[0], high = (u32)job->setup.high[0];
    u32 candidates[NUMERATORS][AT_ONCE] = {{0}}, masks[AT_ONCE];
    for (u32 i = 0; i < count; i++) {
        u64 own[NUMERATORS];
        candidate_numerators(w, low, high, job->seed, divisors[i], own);
        for (int k = 0; k < NUMERATORS; k++) candidates[k][i] = (u32)own[k];
    }
    for (u32 i = 0; i < count; i += LANES) { /* a divisor in each lane */
        Lanes mask = {0};
#pragma GCC unroll 16
        for (int k = NUMERATORS - 1; k >= 0; k--) {
            Lanes *const own = (Lanes *)(candidates[k] + i);
            Lanes any = (Lanes)(*own - low > high - low); /* reason to drop it */
#pragma GCC unroll 16
            for (int j = 0; j < k; j++) any |= (Lanes)(*own == *(Lanes *)(candidates[j] + i));
            *own = (*own & ~any) | (high & any);
            mask |= ~any & 1u << k;
        }
        *(Lanes *)(masks + i) = mask;
    }
    for (u32 i = 0; i < count; i++, d += NUMERATORS, n += NUMERATORS) {
        kept[i] = masks[i];
        for (int k = 0; k < NUMERATORS; k++) d[k] = divisors[i], n[k] = candidates[k][i];
        for (int k = 0; k < NUMERATORS && w.is_signed && divisors[i] == low_bits(32); k++)
            if (n[k] == top_bit(w)) n[k] = high, kept[i] &= ~(1u << k);
    }
}

void lay_out_divisors(const Job *job, u64 count, const u64 *divisors, u64 *d, u64 *n, u32 *kept) {
    const Word of_unsigned = {32, 0, 0}, of_signed = {32, 1, 0};
    for (u64 i = 0; i < count; i += AT_ONCE) {
        const u32 some = count - i < AT_ONCE ? (u32)(count - i) : AT_ONCE;
        if (job->op.result.is_signed) lay_out(job, of_signed, some, divisors + i, d + i * NUMERATORS, n + i * NUMERATORS, kept + i);
        else lay_out(job, of_unsigned, some, divisors + i, d + i * NUMERATORS, n + i * NUMERATORS, kept + i);
    }
}

/* A double holds the quotient of two 32-bit numbers closely enough for its whole part to be exact. */
HC_FAST int all_are_right(Word w, u64 d, const u64 *n, const u32 *got) {
    const double divisor = w.is_signed ? (double)(int)d : (double)(u32)d;
    u32 differences = 0;
#pragma GCC unroll 1
    for (int k = 0; k < NUMERATORS; k++) {
        const u32 numerator = (u32)n[k];
        const double value = w.is_signed ? (double)(int)numerator : (double)(int)(numerator ^ 1u << 31) + 0x1p31;
        const u32 q = (u32)(int)(value / divisor);
        differences |= got[k] ^ (w.is_remainder ? numerator - q * (u32)d : q);
    }
    return !differences;
}

HC_FAST void judge_laid_out(const Job *job, Counts *counts, Word w, u64 count, const u64 *d, const u64 *n, const u32 *kept, const u32 *got) {
    const Rules *model = &job->rules[job->steps];
    Sink sink = open_sink(counts);
    for (u64 i = 0; i < count; i++, d += NUMERATORS, n += NUMERATORS, got += NUMERATORS) {
        counts->checked += (u64)__builtin_popcount(kept[i]);
        const int is_untouched = !job->steps || (job->has_shortcuts && !has_other_fault(w, model, *d) && !takes_add_step(w, model->sum_overflows, *d));
        if (*d > 1 && is_untouched && all_are_right(w, *d, n, got)) continue; /* by 1, it may not fit an int */
        Divisor divisor = begin_divisor(job, w, *d);
        u32 left = 0;
#pragma GCC unroll 1
        for (u32 k = 0; k < NUMERATORS; k++) left |= screen_numerator(w, &divisor, kept[i] >> k & 1, (u32)n[k], got[k]) << k;
        if (left) left = judge_wrapped_shift(job, &sink, w, &divisor, left, n, got);
        for (int k = 0; left >> k; k++) {
            Case in = {*d, n[k], 0};
            if (left >> k & 1) divisor.is_wrong |= judge_case(job, &sink, in, got[k]);
        }
        counts->wrong_groups += (u64)end_divisor(job, &sink, w, &divisor);
    }
    flush(&sink);
    counts->groups += count;
}

#define JUDGE_AS(is_signed, is_remainder) \
    case 2 * is_signed + is_remainder: judge_laid_out(job, counts, (Word){32, is_signed, is_remainder}, count, d, n, kept, got); break;

void judge_divisors(const Job *job, Counts *counts, u64 count, const u64 *d, const u64 *n, const u32 *kept, const void *got) {
    switch (2 * job->op.result.is_signed + (job->op.kind == OP_REMAINDER)) {
        JUDGE_AS(0, 0) JUDGE_AS(0, 1) JUDGE_AS(1, 0) JUDGE_AS(1, 1)
    }
}
