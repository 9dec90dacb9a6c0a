#include "screen.h"

enum { BATCH = 16 };

/* If a lies outside a batch of numbers, or all are unordered, its results are alike or count up
 * with b. Then the right results at its ends vouch for those between. */
HC_FAST bool batch_is_settled(Setup s, int kind, u32 a, u32 first, const u32 (&got)[BATCH]) {
    const u32 last = first + BATCH - 1, step = (kind == OP_MIN || kind == OP_MAX) && got[0] == first;
    u32 differences = 0;
    HC_UNROLL
    for (u32 k = 1; k < BATCH; k++) differences |= got[k] ^ (got[0] + k * step);
    const bool is_of_one_kind = ((first & 0x7fff) > s.last_number) == ((last & 0x7fff) > s.last_number);
    return !differences && is_of_one_kind && a - first >= BATCH && is_settled(s, kind, a, first, got[0])
           && is_settled(s, kind, a, last, got[BATCH - 1]);
}

template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const Stretch s = stretch_of_pairs(l);
    const u32 a = s.a;
    const Job *job = (const Job *)l.job;
    const Setup setup = job->setup;
    const u32 has_shortcuts = job->has_shortcuts;
    Sink sink = open_sink((Counts *)l.counts);
    auto run = Run::with(l, a);
    const auto judge = [&](u32 b, u32 got) {
        Case in = {a, b, 0};
        if (Run::judged && !(has_shortcuts & is_settled(setup, Run::kind, a, b, got))) judge_case(job, &sink, in, got);
    };
    for (u32 b = s.start; b != s.end;) {
        if (b % BATCH || s.end - b < BATCH) {
            judge(b, run(s.index + b, b, 0));
            b++;
            continue;
        }
        u32 got[BATCH];
        HC_UNROLL
        for (u32 k = 0; k < BATCH; k++) got[k] = run(s.index + b + k, b + k, 0);
        if (Run::judged && !(has_shortcuts && batch_is_settled(setup, Run::kind, a, b, got))) {
            u32 copy[BATCH]; /* so that `got` stays in registers */
            HC_UNROLL
            for (u32 k = 0; k < BATCH; k++) copy[k] = got[k];
#pragma unroll 1
            for (u32 k = 0; k < BATCH; k++) judge(b + k, copy[k]);
        }
        b += BATCH;
    }
    finish<Run>(l, &sink, s.end - s.start);
}
