/* The host's entry points. `cases` is a row of `count` values for each operand. */
#include <fenv.h>
#include <string.h>

#include "divisors.h"

#include "oracle.h"

HC_FAST Case case_at(const Operation *op, const u64 *cases, u64 count, u64 i) {
    Case in = {cases[i], op->arity > 1 ? cases[count + i] : 0, op->arity > 2 ? cases[2 * count + i] : 0};
    return in;
}

void compute_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, u64 *results, _Bool *specified) {
    for (u64 i = 0; i < count; i++) {
        Outcome result = compute(op, rules, case_at(op, cases, count, i));
        results[i] = result.bits;
        specified[i] = result.specified;
    }
}

void match_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, const u64 *got, _Bool *matches) {
    for (u64 i = 0; i < count; i++) {
        Case in = case_at(op, cases, count, i);
        Outcome result = compute(op, rules, in);
        matches[i] = !result.specified || agrees(op, rules, in, got[i], result.bits);
    }
}

void measure_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, u64 *keys) {
    for (u64 i = 0; i < count; i++) {
        Number x = exact(op, rules, case_at(op, cases, count, i));
        keys[i] = x.kind == IS_FINITE ? magnitude_key(x) : 0;
    }
}

void place_all(const Operation *op, const u64 *cases, u64 count, u64 *places) {
    for (u64 i = 0; i < count; i++) places[i] = (u64)place_of(op, case_at(op, cases, count, i));
}

u64 expand_divisors(const Job *job, const u64 *divisors, u64 count, u64 *d, u64 *n) {
    u64 total = 0, critical[NUMERATORS];
    for (u64 i = 0; i < count; i++) {
        for (u64 r = 0; r < job->n_ranges; r++) {
            u32 kept = critical_numerators(word_of(&job->op), job->n_low[r], job->n_high[r], job->seed, divisors[i], critical);
            for (int k = 0; k < NUMERATORS; k++) {
                d[total] = divisors[i];
                n[total] = critical[k];
                total += kept >> k & 1;
            }
        }
    }
    return total;
}

static void judge_divisions(const Job *job, Sink *sink, const u64 *d, const u64 *n, u64 count, const u64 *got) {
    Word w = word_of(&job->op);
    for (u64 i = 0; i < count;) {
        Divisor divisor = begin_divisor(job, w, d[i]);
        for (; i < count && d[i] == divisor.d; i++)
            judge_numerator(job, sink, w, &divisor, n[i], got[i]);
        sink->tally->divisors++;
        sink->tally->wrong_divisors += (u64)end_divisor(job, sink, w, &divisor);
    }
}

void judge_cases(const Job *job, Tally *tally, const u64 *cases, u64 count, const u64 *got) {
    Sink sink = open_sink(tally);
    if (job->op.kind >= OP_QUOTIENT) judge_divisions(job, &sink, cases, cases + count, count, got);
    else for (u64 i = 0; i < count; i++) judge_case(job, &sink, case_at(&job->op, cases, count, i), got[i]);
    flush(&sink);
    tally->checked += count;
}

void judge_against(const Job *job, Tally *tally, const u64 *cases, u64 count, const u64 *got, const u64 *expected) {
    Sink sink = open_sink(tally);
    u64 last_wrong = 0;
    for (u64 i = 0, wrong = 0; i < count; i++) {
        Case in = case_at(&job->op, cases, count, i);
        int is_division = job->op.kind >= OP_QUOTIENT;
        tally->divisors += is_division && (!i || cases[i - 1] != in.a);
        if (got[i] == expected[i]) continue;
        Verdict v = verdict_against(job, in, got[i], outcome(expected[i], compute(&job->op, job->rules, in).specified));
        record_verdict(job, &sink, in, in.a, got[i], v);
        if (!is_violation(v.slot)) continue;
        tally->wrong_divisors += is_division && (!wrong++ || last_wrong != in.a);
        last_wrong = in.a;
    }
    flush(&sink);
    tally->checked += count;
}

/* How many results from `start` on equal the one there. A stretch is constant if it equals itself
 * moved by one, and memcmp tells that as fast as memory can be read. */
HC_FAST u64 run_length(const char *results, int size, u64 start, u64 end) {
    u64 last = start, value = result_at(results, size, start);
    if (last + 1 == end || result_at(results, size, last + 1) != value) return 1;
    for (u64 step = 4096; step > 1; step /= 8)
        while (last + step < end && result_at(results, size, last + step) == value
               && !memcmp(results + last * size, results + (last + 1) * size, step * size))
            last += step;
    while (last + 1 < end && result_at(results, size, last + 1) == value) last++;
    return last + 1 - start;
}

/* Where results have no runs, the right ones still do: ask once, and compare each result with
 * that. Returns how many inputs were judged. */
static u64 judge_noise(const Job *job, Sink *sink, u64 first, u64 last, const void *got, int size) {
    const u64 no_result = ~0ull;
    const Verdict wrong = verdict_at(job, first, no_result);
    last = last_alike(job, first, last, no_result, wrong);
    for (u64 x = first; x <= last; x++) {
        Case in = {x, 0, 0};
        u64 result = result_at(got, size, x - first);
        if (!agrees(&job->op, job->rules, in, result, wrong.expected) && !agrees(&job->op, job->rules, in, result, wrong.modelled))
            record_verdict(job, sink, in, x, result, wrong);
        else if (result != wrong.expected || result != wrong.modelled || wrong.slot == SLOT_UNSPECIFIED)
            judge_case(job, sink, in, result);
    }
    return last - first + 1;
}

void judge_inputs(const Job *job, Tally *tally, u64 first, u64 count, const void *got, int size) {
    Sink sink = open_sink(tally);
    for (u64 i = 0, length, short_runs = 0; i < count; i += length) {
        u64 block_end = ((first + i) | 0xffff) + 1 - first, end = block_end < count ? block_end : count;
        length = run_length(got, size, i, end);
        short_runs = length < 16 ? short_runs + 1 : 0;
        if (short_runs > 4) length = judge_noise(job, &sink, first + i, first + end - 1, (const char *)got + i * size, size);
        else judge_run(job, &sink, first + i, first + i + length - 1, result_at(got, size, i));
    }
    flush(&sink);
    tally->checked += count;
}

void judge_runs(const Job *job, Tally *tally, const u64 *ends, u64 count, const u64 *got) {
    Sink sink = open_sink(tally);
    for (u64 i = 0; i < count; i++) {
        u64 first = ends[i], last = ends[count + i];
        tally->checked += last - first + 1;
        for (; first <= last; first = (first | 0xffff) + 1)
            judge_run(job, &sink, first, (first | 0xffff) < last ? first | 0xffff : last, got[i]);
    }
    flush(&sink);
}

u64 rounding_limit(int rounding, int negative, int odd) { return rounds_away_above(rounding, negative, odd); }

_Static_assert(sizeof(fenv_t) <= sizeof(Environment), "Environment must hold a fenv_t");

void swap_environment(Environment *other) {
    fenv_t mine;
    fegetenv(&mine);
    fesetenv((const fenv_t *)other);
    memcpy(other, &mine, sizeof mine);
}

void default_environment(Environment *out) {
    fenv_t mine;
    fegetenv(&mine);
    fesetenv(FE_DFL_ENV);
    fegetenv((fenv_t *)out);
    fesetenv(&mine);
}

int enter_state(int state) {
    switch (state) {
    case STATE_UP: return !fesetround(FE_UPWARD);
    case STATE_DOWN: return !fesetround(FE_DOWNWARD);
    case STATE_TOWARD_ZERO: return !fesetround(FE_TOWARDZERO);
#if defined(__x86_64__)
    case STATE_FLUSH_TO_ZERO: __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000); return 1;
    case STATE_DENORMALS_ARE_ZERO: __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x40); return 1;
#elif defined(__aarch64__)
    case STATE_FLUSH_TO_ZERO: { /* Arm's one bit flushes operands too */
        u64 fpcr;
        __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
        __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1 << 24));
        return 1;
    }
#endif
    }
    return state == STATE_DEFAULT;
}
