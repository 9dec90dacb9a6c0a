/* The host's entry points for whole rows of two-operand cases. They take longer to compile than
 * a quick audit takes to run, so they are a library of their own, built when first needed. */
#include "divisors.h"
#include "pairs.h"

#include "oracle.h"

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

HC_FAST void judge_group(const Job *job, Sink *sink, int kind, int way, const float *values, u32 a, u32 first, const void *results) {
    if (kind <= OP_DIV && way == AS_PLAIN && hardware_agrees(&job->screen, kind, values[a], values + first, results)) return;
    const Screen screen = job->screen;
    const int size = kind >= OP_EQ ? 1 : 2;
    const float x = values[a], *y = values + first;
    u32 noted = 0, stamps = 0, done = 0, open[GROUP];
    for (u32 i = 0; i < GROUP; i++) {
        u32 got = (u32)result_at(results, size, i);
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
        u32 got = (u32)result_at(results, size, i);
        u32 expected = screen_pair(&screen, kind, way, a, first + i, x, y[i], got).expected;
        record_noted(job, sink, way, a, first + i, got, expected, noted, stamps);
    }
    for (u32 i = 0, left = GROUP - done - noted; left; i++) {
        if (open[i] != 2) continue;
        Case in = {a, first + i, 0};
        judge_case(job, sink, in, result_at(results, size, i));
        left--;
    }
}

#define GROUP_OF(kind, way) \
    case WAYS * kind + way: judge_group(job, &sink, kind, way, values, (u32)a, b, results); break;
#define ORDERED(kind) GROUP_OF(kind, AS_PLAIN) GROUP_OF(kind, AS_NANS)
#define ROUNDED(kind) ORDERED(kind) GROUP_OF(kind, AS_SIMPLE) GROUP_OF(kind, AS_MODELLED)

void judge_pairs(const Job *job, Tally *tally, const float *values, u64 a, const void *got, int size) {
    Sink sink = open_sink(tally);
    for (u32 b = 0; b < 0x10000; b += GROUP) {
        const void *results = (const char *)got + b * size;
        switch (job->screen.enabled ? WAYS * job->op.kind + way_to_screen(job, (u32)a, b) : -1) {
            ROUNDED(OP_ADD) ROUNDED(OP_SUB) ROUNDED(OP_MUL) ROUNDED(OP_DIV)
            ORDERED(OP_MIN) ORDERED(OP_MAX) ORDERED(OP_EQ) ORDERED(OP_NE)
            ORDERED(OP_LT) ORDERED(OP_LE) ORDERED(OP_GT) ORDERED(OP_GE)
        default:
            for (u32 i = 0; i < GROUP; i++) {
                Case in = {a, b + i, 0};
                judge_case(job, &sink, in, result_at(results, size, i));
            }
        }
    }
    flush(&sink);
    tally->checked += 0x10000;
}

HC_FAST int judge_consecutive(const Job *job, Sink *sink, Word w, u64 d, u64 first, u32 count, const void *got) {
    Divisor divisor = begin_divisor(job, w, d);
    u32 left = 0;
    for (u32 i = 0, n = (u32)first; i < count; i++, n++)
        left |= screen_numerator(w, &divisor, 1, n, result_at(got, w.bits / 8, i));
    for (u64 i = 0; left && i < count; i++) {
        Case in = {d, first + i, 0};
        u64 result = result_at(got, w.bits / 8, i);
        if (!follows_model(w, &divisor, in.b, result)) divisor.is_wrong |= judge_case(job, sink, in, result);
    }
    return end_divisor(job, sink, w, &divisor);
}

int judge_numerators(const Job *job, Tally *tally, u64 d, u64 first, u64 count, const void *got) {
    Sink sink = open_sink(tally);
    Word w = word_of(&job->op), u32_div = {32, 0, 0}, u32_rem = {32, 0, 1};
    int wrong = w.bits != 32 || w.is_signed ? judge_consecutive(job, &sink, w, d, first, count, got)
                : w.is_remainder ? judge_consecutive(job, &sink, u32_rem, d, first, count, got)
                                 : judge_consecutive(job, &sink, u32_div, d, first, count, got);
    flush(&sink);
    tally->checked += count;
    return wrong;
}
