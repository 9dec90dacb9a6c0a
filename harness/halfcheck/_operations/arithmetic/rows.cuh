/* Sweeping pairs and triples of 16-bit floats on the device. A thread takes a stretch of one row. */
#include "screen.h"

/* `result_at(last)` gives a result. The cases lie in one group. */
template <int way, class Results>
HC_FAST void judge_group(const Job *job, const Screen &screen, Sink *sink, const float *values, int kind, Row row, u32 start, u32 end, Results result_at) {
    u32 count = 0, stamps = 0, first = 0, first_got = 0, first_expected = 0;
#pragma unroll 2
    for (u32 last = start; last != end; last++) {
        const u32 got = result_at(last);
        const Screened s = screen_case(&screen, kind, way, row, last, way == AS_NANS ? 0 : __ldg(values + last), got);
        if (screen.enabled & s.settled) continue;
        if (way != AS_PLAIN && (screen.enabled & s.noted)) {
            if (!count++) first = last, first_got = got, first_expected = s.expected;
            stamps += stamp_of_words(kind == OP_MULADD ? row.b : 0, last, got);
        } else {
            judge_case(job, sink, case_in(kind, row, last), got);
        }
    }
    if (count) record_noted(job, sink, way, case_in(kind, row, first), first_got, first_expected, count, stamps);
}

enum { BATCH = 32 };

/* The results are passed on and never made again, or a fault that comes and goes would be lost. */
HC_SLOW void judge_batch(const Job *job, Sink *sink, const float *values, Row row, u32 first, const u32 *packed) {
    const auto kept = [=](u32 last) { return packed[last % BATCH / 2] >> last % 2 * 16 & 0xffff; };
    const int kind = job->op.kind;
    if (has_nans(&job->setup, row, first & -GROUP)) judge_group<AS_NANS>(job, job->setup, sink, values, kind, row, first, first + BATCH, kept);
    else if (!job->steps) judge_group<AS_PLAIN>(job, job->setup, sink, values, kind, row, first, first + BATCH, kept);
    else judge_group<AS_MODELLED>(job, job->setup, sink, values, kind, row, first, first + BATCH, kept);
}

template <class Function> HC_FAST u32 two_results(Function &result_at, u32 last) {
    const unsigned short low = result_at(last), high = result_at(last | 1);
    u32 both;
    asm("mov.b32 %0, {%1, %2};" : "=r"(both) : "h"(low), "h"(high));
    return both;
}

HC_FAST void hand_over(const Launch &l, Sink *sink, Row row, u32 first, const u32 (&got)[BATCH / 2]) {
    u32 copy[BATCH / 2]; /* so that `got` stays in registers */
    HC_UNROLL
    for (int k = 0; k < BATCH / 2; k++) copy[k] = got[k];
    judge_batch((const Job *)l.job, sink, (const float *)l.table, row, first, copy);
}

#if __CUDA_ARCH__ >= 800
template <int hardware> HC_FAST u32 narrowed(u32 low, u32 high) {
    u32 both;
    if (hardware == HARDWARE_HALF) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(float_of(high)), "f"(float_of(low)));
    else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(float_of(high)), "f"(float_of(low)));
    return both;
}

/* A whole group in which no result can be NaN, against the GPU's own rounding from float32. */
template <int kind, int hardware, bool rounds_twice, class Function>
HC_FAST void confirm_numbers(const Launch &l, Sink *sink, Row row, u32 group, Function &result_at) {
    const float *values = (const float *)l.table, a = __ldg(values + row.a), b = __ldg(values + row.b);
    const auto exact = [=](float y) { return kind == OP_MULADD ? fused_to_odd(a, b, y) : nearest_float(kind, a, y); };
    const auto near = [=](float y) { return fused_to_nearest(a, b, y); };
#pragma unroll 1
    for (u32 first = group; first != group + GROUP; first += BATCH) {
        u32 got[BATCH / 2], differences = 0;
        HC_UNROLL
        for (u32 k = 0; k < BATCH; k += 4) {
            const float4 y = __ldg((const float4 *)(values + first) + k / 4);
            const u32 low = got[k / 2] = two_results(result_at, first + k), high = got[k / 2 + 1] = two_results(result_at, first + k + 2);
            differences |= narrowed<hardware>(exact(y.x), exact(y.y)) ^ low;
            differences |= narrowed<hardware>(exact(y.z), exact(y.w)) ^ high;
            if (rounds_twice) {
                differences |= narrowed<hardware>(near(y.x), near(y.y)) ^ low;
                differences |= narrowed<hardware>(near(y.z), near(y.w)) ^ high;
            }
        }
        if (differences) hand_over(l, sink, row, first, got);
    }
}
#endif

/* A whole group of NaN operands, for code that gives one NaN for all, as a GPU's own does. */
template <int kind, class Function>
HC_FAST void confirm_nans(const Launch &l, const Screen &screen, Sink *sink, Row row, u32 group, Function &result_at) {
    const u32 canonical = screen.canonical_nan[0];
    u32 count = 0, stamps = 0, lowest = 0;
#pragma unroll 1
    for (u32 first = group; first != group + GROUP; first += BATCH) {
        u32 got[BATCH / 2], differences = 0, sum = 0;
        HC_UNROLL
        for (u32 k = 0; k < BATCH; k += 2) differences |= (got[k / 2] = two_results(result_at, first + k)) ^ canonical * 0x10001;
        /* Infinity is only ever a batch's first operand, and the largest payload its last. */
        const u32 ends = screen_nans(&screen, row, first, canonical).noted & screen_nans(&screen, row, first + BATCH - 1, canonical).noted;
        if (differences || !ends || (~canonical & (BATCH - 1))) {
            hand_over(l, sink, row, first, got);
            continue;
        }
        HC_UNROLL
        for (u32 k = 0; k < BATCH; k++) sum += stamp_of_words(kind == OP_MULADD ? row.b : 0, first + k, canonical);
        if (!count) lowest = first;
        count += BATCH, stamps += sum;
    }
    const u32 expected = screen_nans(&screen, row, lowest, canonical).expected;
    if (count) record_noted((const Job *)l.job, sink, AS_NANS, case_in(kind, row, lowest), canonical, expected, count, stamps);
}

template <class Run, int hardware> HC_FAST void sweep_rows(const Launch &l) {
    const int kind = Run::kind;
    const Stretch s = stretch_of_pairs(l);
    const Job *job = (const Job *)l.job;
    const float *values = (const float *)l.table;
    Screen screen = job->setup;
    screen.enabled &= job->has_shortcuts;
    const Row row = begin_row(&screen, kind, values, s.a);
    const int usual_way = way_for_numbers(job);
    const u32 has_infinity = (row.a & 0x7fff) == screen.infinity || (row.b & 0x7fff) == screen.infinity;
    const bool may_confirm = hardware && screen.enabled && screen.hardware && !has_infinity && (kind != OP_DIV || (row.a & 0x7fff));
    const bool has_one_nan = screen.enabled && screen.canonical_nan[0] <= 0xffff;
    Sink sink = open_sink((Counts *)l.counts);
    auto run = Run::with(l, row.a);
    auto result_at = [&](u32 last) -> u32 { return kind == OP_MULADD ? run(s.index + last, row.b, last) : run(s.index + last, last, 0); };
    for (u32 start = s.start, end; start < s.end; start = end) {
        end = min((start | (GROUP - 1)) + 1, s.end);
        const bool is_whole = end - start == GROUP;
        const u32 group = start & -GROUP;
        if (!Run::judged) {
            for (u32 last = start; last != end; last++) result_at(last);
        } else if (has_nans(&screen, row, group)) {
            if (is_whole && has_one_nan) confirm_nans<kind>(l, screen, &sink, row, group, result_at);
            else judge_group<AS_NANS>(job, screen, &sink, values, kind, row, start, end, result_at);
#if __CUDA_ARCH__ >= 800
        } else if (is_whole && may_confirm) {
            if (kind != OP_MULADD || screen.model_is_exact) confirm_numbers<kind, hardware, false>(l, &sink, row, group, result_at);
            else confirm_numbers<kind, hardware, true>(l, &sink, row, group, result_at);
#endif
        } else if (usual_way == AS_PLAIN) {
            judge_group<AS_PLAIN>(job, screen, &sink, values, kind, row, start, end, result_at);
        } else {
            judge_group<AS_MODELLED>(job, screen, &sink, values, kind, row, start, end, result_at);
        }
    }
    finish<Run>(l, &sink, s.end - s.start);
}

template <class Run> HC_FAST void sweep_rows_of_half(const Launch &l) { sweep_rows<Run, HARDWARE_HALF>(l); }
template <class Run> HC_FAST void sweep_rows_of_bfloat16(const Launch &l) { sweep_rows<Run, HARDWARE_BFLOAT16>(l); }
template <class Run> HC_FAST void sweep_rows_of_another(const Launch &l) { sweep_rows<Run, HARDWARE_NONE>(l); }
