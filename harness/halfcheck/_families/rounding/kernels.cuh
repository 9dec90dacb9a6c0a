#include "pairs.h"
#include "runs.h"

/* per_thread divides 2^16, and threads start at its multiples, as judge_run needs. */
template <class Run> HC_FAST void sweep_inputs(const Launch &l) {
    const u64 aligned = (l.span_first / l.per_thread + thread_number()) * l.per_thread;
    const u64 start = aligned < l.span_first ? l.span_first : aligned;
    const u64 end = smaller(aligned + l.per_thread, l.span_first + l.span_count);
    const u32 BATCH = 16;
    const Job *job = (const Job *)l.job;
    Sink sink = open_sink((Tally *)l.tally);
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
        for (x++; x % BATCH && x != (u32)end; x++) next(x, Run::with(l, x)(x - l.span_first, 0, 0));
        for (; (u32)end - x >= BATCH; x += BATCH) {
            typename Run::Result got[BATCH];
            u64 changes = 0;
            HC_UNROLL
            for (u32 k = 0; k < BATCH; k++) {
                got[k] = Run::with(l, (x & -BATCH) | k)(x + k - l.span_first, 0, 0);
                changes |= got[k] ^ previous;
            }
            HC_UNROLL
            for (u32 k = 0; k < BATCH && changes; k++) next(x + k, got[k]);
        }
        for (; x != (u32)end; x++) next(x, Run::with(l, x)(x - l.span_first, 0, 0));
        if (Run::judged) judge_run(job, &sink, first, x - 1, previous);
        checked = x - (u32)start;
    }
    finish<Run>(l, &sink, checked);
}

template <class Run, int way, class Function>
HC_FAST void judge_group(const Launch &l, const Screen &screen, Sink *sink, Function &run, Stretch group) {
    const u32 a = group.a;
    const Job *job = (const Job *)l.job;
    const float *values = (const float *)l.table, x = values[a];
    u32 count = 0, stamps = 0, first = 0, first_got = 0, first_expected = 0;
#pragma unroll 4
    for (u32 b = group.start; b != group.end; b++) {
        u32 got = run(group.index + b, b, 0);
        if (!Run::judged) continue;
        Screened s = screen_pair(&screen, Run::kind, way, a, b, x, __ldg(values + b), got);
        if (screen.enabled & s.settled) continue;
        if (way != AS_PLAIN && (screen.enabled & s.noted)) {
            if (!count++) first = b, first_got = got, first_expected = s.expected;
            stamps += stamp(b, got);
        } else {
            Case in = {a, b, 0};
            judge_case(job, sink, in, got);
        }
    }
    if (count) record_noted(job, sink, way, a, first, first_got, first_expected, count, stamps);
}

template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const Stretch s = stretch_of_pairs(l);
    const Job *job = (const Job *)l.job;
    Screen screen = job->setup;
    screen.enabled &= job->has_shortcuts;
    Sink sink = open_sink((Tally *)l.tally);
    auto run = Run::with(l, s.a);
    for (Stretch group = s; group.start < s.end; group.start = group.end) {
        group.end = min((group.start | (GROUP - 1)) + 1, s.end);
        int way = way_to_screen(job, s.a, group.start & -GROUP);
        if (way == AS_NANS) judge_group<Run, AS_NANS>(l, screen, &sink, run, group);
        else if (way == AS_PLAIN) judge_group<Run, AS_PLAIN>(l, screen, &sink, run, group);
        else judge_group<Run, AS_MODELLED>(l, screen, &sink, run, group);
    }
    finish<Run>(l, &sink, s.end - s.start);
}
