#include "screen.h"

#ifdef __F16C__
#include <immintrin.h>

/* Whether the processor's own rounding to binary16 gives every result of the group. */
HC_FAST int hardware_agrees(const Screen *s, int kind, float x, const float *y, const void *results) {
    if (s->hardware != HARDWARE_HALF) return 0;
    __m256 unordered = _mm256_setzero_ps();
    __m128i differences = _mm_setzero_si128();
    u32 exact[GROUP];
    for (int i = 0; i < GROUP; i++) exact[i] = exact_enough(kind, x, y[i]);
    for (int i = 0; i < GROUP; i += 8) {
        const __m256 some = _mm256_loadu_ps((const float *)exact + i);
        const __m128i got = _mm_loadu_si128((const __m128i *)results + i / 8);
        unordered = _mm256_or_ps(unordered, _mm256_cmp_ps(some, some, _CMP_UNORD_Q));
        differences |= _mm256_cvtps_ph(some, _MM_FROUND_TO_NEAREST_INT) ^ got;
        if (kind == OP_MULADD && !s->model_is_exact)
            differences |= _mm256_cvtps_ph(x + _mm256_loadu_ps(y + i), _MM_FROUND_TO_NEAREST_INT) ^ got;
    }
    return _mm_testz_si128(differences, differences) && !_mm256_movemask_ps(unordered);
}
#else
#define hardware_agrees(...) 0
#endif

HC_FAST void judge_group(const Job *job, Sink *sink, int kind, int way, const float *values, Row row, u32 first, const unsigned short *results) {
    const float *y = values + first;
    if (way != AS_NANS && hardware_agrees(&job->setup, kind, row.x, y, results)) return;
    const Screen screen = job->setup;
    u32 noted = 0, stamps = 0, done = 0, open[GROUP];
    for (u32 i = 0; i < GROUP; i++) {
        u32 got = results[i];
        Screened s = screen_case(&screen, kind, way, row, first + i, y[i], got);
        open[i] = s.noted + 2 * !(s.settled | s.noted);
        done += s.settled;
        if (way != AS_PLAIN) {
            noted += s.noted;
            stamps += stamp_of_words(kind == OP_MULADD ? row.b : 0, first + i, got) & (0 - s.noted);
        }
    }
    if (noted) {
        u32 i = 0;
        while (open[i] != 1) i++;
        u32 got = results[i], expected = screen_case(&screen, kind, way, row, first + i, y[i], got).expected;
        record_noted(job, sink, way, case_in(kind, row, first + i), got, expected, noted, stamps);
    }
    for (u32 i = 0, left = GROUP - done - noted; left; i++) {
        if (open[i] != 2) continue;
        judge_case(job, sink, case_in(kind, row, first + i), results[i]);
        left--;
    }
}

#define GROUP_OF(kind, way) \
    case WAYS * kind + way: judge_group(job, &sink, kind, way, values, row, last, results); break;
#define GROUPS_OF(kind) GROUP_OF(kind, AS_PLAIN) GROUP_OF(kind, AS_NANS) GROUP_OF(kind, AS_SIMPLE) GROUP_OF(kind, AS_MODELLED)

static void judge_row(const Job *job, Counts *counts, const float *values, u32 major, u32 first, u32 count, const void *got) {
    const int kind = job->op.kind, usual_way = way_for_numbers(job), is_screened = job->setup.enabled & job->has_shortcuts;
    const Row row = begin_row(&job->setup, kind, values, major);
    Sink sink = open_sink(counts);
    for (u32 last = first, length; last < first + count; last += length) {
        const unsigned short *results = (const unsigned short *)got + (last - first);
        length = GROUP - last % GROUP < first + count - last ? GROUP - last % GROUP : first + count - last;
        switch (is_screened && length == GROUP ? WAYS * kind + (has_nans(&job->setup, row, last) ? AS_NANS : usual_way) : -1) {
            GROUPS_OF(OP_ADD) GROUPS_OF(OP_SUB) GROUPS_OF(OP_MUL) GROUPS_OF(OP_DIV) GROUPS_OF(OP_MULADD)
        default:
            for (u32 i = 0; i < length; i++) judge_case(job, &sink, case_in(kind, row, last + i), results[i]);
        }
    }
    flush(&sink);
    counts->checked += count;
}

void judge_rows(const Job *job, Counts *counts, const float *values, u64 rows, const u64 *majors, u32 first, u32 count, const void *got) {
    for (u64 i = 0; i < rows; i++) judge_row(job, counts, values, (u32)majors[i], first, count, (const unsigned short *)got + i * count);
}
