/* Judging consecutive inputs of a conversion. */
#include <string.h>

#include "runs.h"

/* How many results from `start` on equal the one there. A stretch is constant if it equals itself
 * moved by one, and memcmp tells that as fast as memory can be read. */
HC_FAST u64 run_length(const char *results, int size, u64 start, u64 end) {
    u64 last = start, value = result_at(results, size, start);
    if (last + 1 == end || result_at(results, size, last + 1) != value) return 1;
    for (u64 step = 4096; step > 1; step /= 8)
        while (last + step < end && result_at(results, size, last + step) == value
               && !memcmp(results + last * size, results + (last + 1) * size, step * size))
            last += step;
    while (last + 1 < end && result_at(results, size, last + 1) == value) last++;
    return last + 1 - start;
}

/* Where results have no runs, the right ones still do: ask once, and compare each result with
 * that. Returns how many inputs were judged. */
static u64 judge_noise(const Job *job, Sink *sink, u64 first, u64 last, const void *got, int size) {
    const u64 no_result = ~0ull;
    const Verdict wrong = verdict_at(job, first, no_result);
    last = last_alike(job, first, last, no_result, wrong);
    for (u64 x = first; x <= last; x++) {
        Case in = {x, 0, 0};
        u64 result = result_at(got, size, x - first);
        if (!agrees(&job->op, 0, result, wrong.expected) && !agrees(&job->op, 0, result, wrong.modelled))
            record_verdict(job, sink, in, x, result, wrong);
        else if (result != wrong.expected || result != wrong.modelled || wrong.slot == OUTCOME_UNSPECIFIED)
            judge_case(job, sink, in, result);
    }
    return last - first + 1;
}

void judge_inputs(const Job *job, Counts *counts, u64 first, u64 count, const void *got, int size) {
    Sink sink = open_sink(counts);
    for (u64 i = 0, length, short_runs = 0; i < count; i += length) {
        u64 block_end = ((first + i) | 0xffff) + 1 - first, end = block_end < count ? block_end : count;
        length = run_length(got, size, i, end);
        short_runs = length < 16 ? short_runs + 1 : 0;
        if (short_runs > 4) length = judge_noise(job, &sink, first + i, first + end - 1, (const char *)got + i * size, size);
        else judge_run(job, &sink, first + i, first + i + length - 1, result_at(got, size, i));
    }
    flush(&sink);
    counts->checked += count;
}

void judge_ranges(const Job *job, Counts *counts, u64 count, const u64 *ends, const u64 *got) {
    Sink sink = open_sink(counts);
    for (u64 i = 0; i < count; i++) {
        u64 first = ends[i], last = ends[count + i];
        counts->checked += last - first + 1;
        for (; first <= last; first = (first | 0xffff) + 1)
            judge_run(job, &sink, first, (first | 0xffff) < last ? first | 0xffff : last, got[i]);
    }
    flush(&sink);
}
