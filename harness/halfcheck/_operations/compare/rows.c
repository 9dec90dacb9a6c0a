#include "screen.h"

HC_FAST void judge_row(const Job *job, Sink *sink, int kind, u32 a, u32 start, u32 count, const void *got) {
    const Setup setup = job->setup;
    const int size = kind == OP_MIN || kind == OP_MAX ? 2 : 1;
    for (u32 first = start; first < start + count; first += GROUP) {
        const char *results = (const char *)got + (first - start) * size;
        u32 settled = 0;
        for (u32 i = 0; i < GROUP; i++) settled += is_settled(setup, kind, a, first + i, (u32)result_at(results, size, i));
        for (u32 i = 0; i < GROUP && (settled < GROUP || !job->has_shortcuts); i++) {
            Case in = {a, first + i, 0};
            u32 result = (u32)result_at(results, size, i);
            if (!job->has_shortcuts || !is_settled(setup, kind, a, first + i, result)) judge_case(job, sink, in, result);
        }
    }
}

#define ROW_OF(kind) case kind: judge_row(job, &sink, kind, (u32)a, first, count, got); break;

void judge_pairs(const Job *job, Counts *counts, u64 a, u32 first, u32 count, const void *got) {
    Sink sink = open_sink(counts);
    switch (job->op.kind) {
        ROW_OF(OP_MIN) ROW_OF(OP_MAX) ROW_OF(OP_EQ) ROW_OF(OP_NE)
        ROW_OF(OP_LT) ROW_OF(OP_LE) ROW_OF(OP_GT) ROW_OF(OP_GE)
    default: unknown_kind();
    }
    flush(&sink);
    counts->checked += count;
}
