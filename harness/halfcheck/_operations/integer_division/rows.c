#include "divisors.h"
#include "every_divisor.h"

HC_FAST int judge_consecutive(const Job *job, Sink *sink, Word w, u64 d, u64 first, u32 count, const void *got) {
    Divisor divisor = begin_divisor(job, w, d);
    u32 left = 0;
    for (u32 i = 0, n = (u32)first; i < count; i++, n++)
        left |= screen_numerator(w, &divisor, 1, n, result_at(got, w.bits / 8, i));
    for (u64 i = 0; left && i < count; i++) {
        Case in = {d, first + i, 0};
        u64 result = result_at(got, w.bits / 8, i);
        if (!follows_model(w, &divisor, in.b, result)) divisor.is_wrong |= judge_case(job, sink, in, result);
    }
    return end_divisor(job, sink, w, &divisor);
}

int judge_numerators(const Job *job, Counts *counts, u64 d, u64 first, u64 count, const void *got) {
    Sink sink = open_sink(counts);
    Word w = word_of(&job->op), u32_div = {32, 0, 0}, u32_rem = {32, 0, 1};
    int wrong = w.bits != 32 || w.is_signed ? judge_consecutive(job, &sink, w, d, first, count, got)
                : w.is_remainder ? judge_consecutive(job, &sink, u32_rem, d, first, count, got)
                                 : judge_consecutive(job, &sink, u32_div, d, first, count, got);
    flush(&sink);
    counts->checked += count;
    return wrong;
}
