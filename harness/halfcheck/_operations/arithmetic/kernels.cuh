#include "rows.cuh"
#include "runs.h"

/* per_thread divides 2^16, and threads start at its multiples, as judge_run needs. */
template <class Run> HC_FAST void sweep_inputs(const Launch &l) {
    const u64 aligned = (l.span_first / l.per_thread + thread_number()) * l.per_thread;
    const u64 start = aligned < l.span_first ? l.span_first : aligned;
    const u64 end = smaller(aligned + l.per_thread, l.span_first + l.span_count);
    const u32 STEP = 16;
    const Job *job = (const Job *)l.job;
    Sink sink = open_sink((Counts *)l.counts);
    u32 checked = 0;
    if (start < end) {
        u32 first = (u32)start, x = first;
        auto previous = Run::with(l, x)(x - l.span_first, 0, 0);
        auto next = [&](u32 at, typename Run::Result got) {
            if (!Run::judged || got == previous) return;
            judge_run(job, &sink, first, at - 1, previous);
            first = at;
            previous = got;
        };
        for (x++; x % STEP && x != (u32)end; x++) next(x, Run::with(l, x)(x - l.span_first, 0, 0));
        for (; (u32)end - x >= STEP; x += STEP) {
            typename Run::Result got[STEP];
            u64 changes = 0;
            HC_UNROLL
            for (u32 k = 0; k < STEP; k++) {
                got[k] = Run::with(l, (x & -STEP) | k)(x + k - l.span_first, 0, 0);
                changes |= got[k] ^ previous;
            }
            HC_UNROLL
            for (u32 k = 0; k < STEP && changes; k++) next(x + k, got[k]);
        }
        for (; x != (u32)end; x++) next(x, Run::with(l, x)(x - l.span_first, 0, 0));
        if (Run::judged) judge_run(job, &sink, first, x - 1, previous);
        checked = x - (u32)start;
    }
    finish<Run>(l, &sink, checked);
}
