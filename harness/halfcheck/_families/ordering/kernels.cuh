#include "screen.h"

/* The lanes of a warp take neighbouring rows, so they meet NaNs together. */
template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const u64 row = thread_number() % l.count, start = thread_number() / l.count * l.per_thread;
    const u32 a = (u32)stratum(l, row), checked = start < 0x10000 ? (u32)l.per_thread : 0;
    const Job *job = (const Job *)l.job;
    const Setup setup = job->setup;
    const u32 has_shortcuts = job->has_shortcuts;
    Sink sink = open_sink((Tally *)l.tally);
    auto run = Run::with(l, a);
#pragma unroll 4
    for (u32 b = (u32)start; b != (u32)start + checked; b++) {
        u32 got = run(row << 16 | b, b, 0);
        Case in = {a, b, 0};
        if (Run::judged && !(has_shortcuts & is_settled(setup, Run::kind, a, b, got))) judge_case(job, &sink, in, got);
    }
    finish<Run>(l, &sink, checked);
}
