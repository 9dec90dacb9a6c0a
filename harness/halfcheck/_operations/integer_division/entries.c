#include "divisors.h"

u64 expand_divisors(const Job *job, u64 count, const u64 *divisors, u64 *d, u64 *n) {
    u64 total = 0, critical[NUMERATORS];
    for (u64 i = 0; i < count; i++) {
        for (u64 r = 0; r < job->setup.ranges; r++) {
            u32 kept = critical_numerators(word_of(&job->op), job->setup.low[r], job->setup.high[r], job->seed, divisors[i], critical);
            for (int k = 0; k < NUMERATORS; k++) {
                d[total] = divisors[i];
                n[total] = critical[k];
                total += kept >> k & 1;
            }
        }
    }
    return total;
}

void judge_divisions(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got) {
    const u64 *d = cases, *n = cases + count;
    Word w = word_of(&job->op);
    Sink sink = open_sink(counts);
    for (u64 i = 0; i < count;) {
        Divisor divisor = begin_divisor(job, w, d[i]);
        for (; i < count && d[i] == divisor.d; i++) judge_numerator(job, &sink, w, &divisor, n[i], got[i]);
        counts->groups++;
        counts->wrong_groups += (u64)end_divisor(job, &sink, w, &divisor);
    }
    flush(&sink);
    counts->checked += count;
}
