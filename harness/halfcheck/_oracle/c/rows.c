/* The host's entry points for whole rows of two-operand cases. They take longer to compile than
 * a quick audit takes to run, so they are a library of their own, built when first needed. */
#include "divisors.h"
#include "pairs.h"

#include "oracle.h"

HC_FAST void judge_group(const Job *job, Sink *sink, int kind, int plain, const float *values, u32 a, u32 first, const void *results) {
    const Screen screen = job->screen;
    const int size = kind >= OP_EQ ? 1 : 2;
    const float x = values[a], *y = values + first;
    u32 misrounded = 0, stamps = 0, done = 0, open[GROUP];
    for (u32 i = 0; i < GROUP; i++) {
        u32 got = (u32)result_at(results, size, i);
        Screened s = screen_pair(&screen, kind, plain, a, first + i, x, y[i], got);
        open[i] = s.misrounded + 2 * !(s.settled | s.misrounded);
        done += s.settled;
        if (!plain) {
            misrounded += s.misrounded;
            stamps += stamp(first + i, got) & (0 - s.misrounded);
        }
    }
    if (misrounded) {
        u32 i = 0;
        while (open[i] != 1) i++;
        u32 got = (u32)result_at(results, size, i);
        u32 expected = screen_pair(&screen, kind, plain, a, first + i, x, y[i], got).expected;
        record_misrounded(job, sink, a, first + i, got, expected, misrounded, stamps);
    }
    for (u32 i = 0, left = GROUP - done - misrounded; left; i++) {
        if (open[i] != 2) continue;
        Case in = {a, first + i, 0};
        judge_case(job, sink, in, result_at(results, size, i));
        left--;
    }
}

#define GROUP_OF(kind, plain) \
    case 2 * kind + plain: judge_group(job, &sink, kind, plain, values, (u32)a, b, results); break;

void judge_pairs(const Job *job, Tally *tally, const float *values, u64 a, const void *got, int size) {
    Sink sink = open_sink(tally);
    int plain = job->op.kind > OP_DIV || is_plain_job(job);
    for (u32 b = 0; b < 0x10000; b += GROUP) {
        const void *results = (const char *)got + b * size;
        switch (job->screen.enabled ? 2 * job->op.kind + plain : -1) {
            GROUP_OF(OP_ADD, 0) GROUP_OF(OP_SUB, 0) GROUP_OF(OP_MUL, 0) GROUP_OF(OP_DIV, 0)
            GROUP_OF(OP_ADD, 1) GROUP_OF(OP_SUB, 1) GROUP_OF(OP_MUL, 1) GROUP_OF(OP_DIV, 1)
            GROUP_OF(OP_MIN, 1) GROUP_OF(OP_MAX, 1) GROUP_OF(OP_EQ, 1) GROUP_OF(OP_NE, 1)
            GROUP_OF(OP_LT, 1) GROUP_OF(OP_LE, 1) GROUP_OF(OP_GT, 1) GROUP_OF(OP_GE, 1)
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

HC_FAST int judge_consecutive(const Job *job, Sink *sink, Word w, u64 d, u64 first, u64 count, const void *got) {
    Divisor divisor = begin_divisor(job, w, d);
    int counts_up = d && !w.is_signed; /* then the quotient needs no division */
    u64 q = counts_up ? first / d : 0, next = (q + 1) * d;
    for (u64 i = 0, n = first; i < count; i++, n++) {
        if (!counts_up) q = d ? true_quotient(w, n, d) : 0;
        else if (n == next) q++, next += d;
        judge_numerator(job, sink, w, &divisor, n, q, result_at(got, w.bits / 8, i));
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
