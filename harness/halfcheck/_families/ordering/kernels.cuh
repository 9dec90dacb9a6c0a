#include "screen.h"

template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const Stretch s = stretch_of_pairs(l);
    const u32 a = s.a;
    const Job *job = (const Job *)l.job;
    const Setup setup = job->setup;
    const u32 has_shortcuts = job->has_shortcuts;
    Sink sink = open_sink((Tally *)l.tally);
    auto run = Run::with(l, a);
#pragma unroll 4
    for (u32 b = s.start; b != s.end; b++) {
        u32 got = run(s.index + b, b, 0);
        Case in = {a, b, 0};
        if (Run::judged && !(has_shortcuts & is_settled(setup, Run::kind, a, b, got))) judge_case(job, &sink, in, got);
    }
    finish<Run>(l, &sink, s.end - s.start);
}
