#include "pairs.h"

#ifdef __F16C__
#include <immintrin.h>

/* Whether the processor's own rounding to binary16 gives every result of the group. */
HC_FAST int hardware_agrees(const Screen *s, int kind, float a, const float *b, const void *results) {
    if (s->min_exponent != 113 || s->huge[0] != 0x7c00 || s->plain_from) return 0;
    __m256 x = _mm256_set1_ps(a), unordered = _mm256_setzero_ps();
    __m128i differences = _mm_setzero_si128();
    for (int i = 0; i < GROUP; i += 8) {
        __m256 y = _mm256_loadu_ps(b + i);
        __m256 near = kind == OP_ADD ? x + y : kind == OP_SUB ? x - y : kind == OP_MUL ? x * y : x / y;
        unordered = _mm256_or_ps(unordered, _mm256_cmp_ps(near, near, _CMP_UNORD_Q));
        differences |= _mm256_cvtps_ph(near, _MM_FROUND_TO_NEAREST_INT) ^ _mm_loadu_si128((const __m128i *)results + i / 8);
    }
    return _mm_testz_si128(differences, differences) && !_mm256_movemask_ps(unordered);
}
#else
#define hardware_agrees(...) 0
#endif

HC_FAST void judge_group(const Job *job, Sink *sink, int kind, int way, const float *values, u32 a, u32 first, const unsigned short *results) {
    if (way == AS_PLAIN && hardware_agrees(&job->setup, kind, values[a], values + first, results)) return;
    const Screen screen = job->setup;
    const float x = values[a], *y = values + first;
    u32 noted = 0, stamps = 0, done = 0, open[GROUP];
    for (u32 i = 0; i < GROUP; i++) {
        u32 got = results[i];
        Screened s = screen_pair(&screen, kind, way, a, first + i, x, y[i], got);
        open[i] = s.noted + 2 * !(s.settled | s.noted);
        done += s.settled;
        if (way != AS_PLAIN) {
            noted += s.noted;
            stamps += stamp(first + i, got) & (0 - s.noted);
        }
    }
    if (noted) {
        u32 i = 0;
        while (open[i] != 1) i++;
        u32 got = results[i];
        u32 expected = screen_pair(&screen, kind, way, a, first + i, x, y[i], got).expected;
        record_noted(job, sink, way, a, first + i, got, expected, noted, stamps);
    }
    for (u32 i = 0, left = GROUP - done - noted; left; i++) {
        if (open[i] != 2) continue;
        Case in = {a, first + i, 0};
        judge_case(job, sink, in, results[i]);
        left--;
    }
}

#define GROUP_OF(kind, way) \
    case WAYS * kind + way: judge_group(job, &sink, kind, way, values, (u32)a, b, results); break;
#define GROUPS_OF(kind) GROUP_OF(kind, AS_PLAIN) GROUP_OF(kind, AS_NANS) GROUP_OF(kind, AS_SIMPLE) GROUP_OF(kind, AS_MODELLED)

void judge_pairs(const Job *job, Tally *tally, const float *values, u64 a, u32 first, u32 count, const void *got) {
    Sink sink = open_sink(tally);
    for (u32 b = first; b < first + count; b += GROUP) {
        const unsigned short *results = (const unsigned short *)got + (b - first);
        switch (job->setup.enabled & job->has_shortcuts ? WAYS * job->op.kind + way_to_screen(job, (u32)a, b) : -1) {
            GROUPS_OF(OP_ADD) GROUPS_OF(OP_SUB) GROUPS_OF(OP_MUL) GROUPS_OF(OP_DIV)
        default:
            for (u32 i = 0; i < GROUP; i++) {
                Case in = {a, b + i, 0};
                judge_case(job, &sink, in, results[i]);
            }
        }
    }
    flush(&sink);
    tally->checked += count;
}
