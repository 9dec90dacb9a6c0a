#include "divisors.h"

template <class Run> HC_FAST void sweep_divisors(const Launch &l) {
    const Job *job = (const Job *)l.job;
    const Word w = {Run::bits(0), Run::is_signed, Run::kind == OP_REMAINDER};
    const u64 seed = job->seed;
    const u32 ranges = (u32)job->setup.ranges;
    const u64 start = thread_number() * l.per_thread, end = smaller(start + l.per_thread, l.count);
    Sink sink = open_sink((Counts *)l.counts);
    u32 checked = 0, divisors = 0, wrong = 0;
    for (u64 i = start; i < end; i++, divisors++) {
        const u64 d = wrap(w, stratum(l, i));
        auto run = Run::with(l, d);
        Divisor divisor = begin_divisor(job, w, d);
#pragma unroll 1
        for (u32 r = 0; r < ranges; r++) {
            const u64 low = wrap(w, __ldg(job->setup.low + r)), high = wrap(w, __ldg(job->setup.high + r));
            u64 n[NUMERATORS];
            u32 kept = critical_numerators(w, low, high, seed, d, n), left = 0;
            typename Run::Result got[NUMERATORS];
            HC_UNROLL
            for (int k = 0; k < NUMERATORS; k++) {
                u32 is_judged = kept >> k & 1;
                got[k] = run((i * ranges + r) * NUMERATORS + k, is_judged ? n[k] : high, 0);
                left |= screen_numerator(w, &divisor, is_judged, n[k], got[k]) << k;
            }
            HC_UNROLL
            for (int k = 0; k < NUMERATORS && left && Run::judged; k++) {
                Case in = {d, n[k], 0};
                if (left >> k & 1) divisor.is_wrong |= judge_case(job, &sink, in, got[k]);
            }
            checked += __popc(kept);
        }
        wrong += end_divisor(job, &sink, w, &divisor);
    }
    finish<Run>(l, &sink, checked);
    if (!Run::judged) return;
    add_up(&sink.counts->groups, divisors);
    add_up(&sink.counts->wrong_groups, wrong);
}

template <class Run> HC_FAST void sweep_numerators(const Launch &l) {
    const Job *job = (const Job *)l.job;
    const Word w = {Run::bits(0), Run::is_signed, Run::kind == OP_REMAINDER};
    const u64 row = thread_number() % l.count, start = thread_number() / l.count * l.per_thread;
    const u64 end = smaller(start + l.per_thread, l.span_count);
    Sink sink = open_sink((Counts *)l.counts);
    u32 checked = 0;
    if (start < end) {
        const u64 d = wrap(w, stratum(l, row));
        auto run = Run::with(l, d);
        Divisor divisor = begin_divisor(job, w, d);
        for (; checked < (u32)(end - start); checked++) {
            u64 n = wrap(w, l.span_first + start + checked), got = run(row * l.span_count + start + checked, n, 0);
            if (Run::judged) judge_numerator(job, &sink, w, &divisor, n, got);
        }
        if (end_divisor(job, &sink, w, &divisor)) ((unsigned char *)l.wrong_rows)[row] = 1;
    }
    finish<Run>(l, &sink, checked);
}
