/* The fast check of many numerators of one divisor. What it can't settle goes to judge_case. */
#ifndef HC_DIVISORS_H
#define HC_DIVISORS_H

#include "judge.h"

typedef struct {
    u64 d, surviving;
    int is_plain, is_wrong;
    u64 count, stamps, n, got, expected; /* the results that an overflowing sum explains */
} Divisor;

HC_FAST Divisor begin_divisor(const Job *job, Word w, u64 d) {
    const Rules *model = &job->rules[job->steps];
    Divisor divisor = {d, 0, d != 0 && !has_other_fault(w, model, d), 0, 0, 0, ~0ull, 0, 0};
    if (divisor.is_plain) divisor.surviving = surviving_bits(w, model, d);
    return divisor;
}

/* q is the true quotient, if there is one. */
HC_FAST void judge_numerator(const Job *job, Sink *sink, Word w, Divisor *divisor, u64 n, u64 q, u64 got) {
    u64 d = divisor->d, expected = from_quotient(w, n, d, q);
    if (divisor->is_plain && got == from_quotient(w, n, d, q & divisor->surviving)
        && (!w.is_signed || has_quotient(w, n, d))) {
        if (got == expected) return;
        divisor->count++;
        divisor->stamps += stamp(n, got);
        if (n <= divisor->n) {
            divisor->n = n;
            divisor->got = got;
            divisor->expected = expected;
        }
    } else {
        Case in = {d, n, 0};
        divisor->is_wrong |= judge_case(job, sink, in, got);
    }
}

/* Returns whether any result violated the claim. */
HC_FAST int end_divisor(const Job *job, Sink *sink, Word w, const Divisor *divisor) {
    if (!divisor->count) return divisor->is_wrong;
    u64 d = divisor->d;
    int step = 0;
    while (job->rules[step + 1].sum_overflows != job->rules[job->steps].sum_overflows) step++;
    Cell cases = {divisor->count, weight(d, d) * divisor->stamps, d, divisor->n,
                  divisor->got, divisor->expected, d, divisor->n};
    record(sink, SLOT_STEP + step, divisor_place(w, d), cases);
    return 1;
}

#endif
