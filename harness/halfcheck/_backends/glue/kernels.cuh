/* The sweeps on the device. Each makes its cases, runs them and judges them in one kernel.
 *
 * `Run` is the code under test: Run::with(launch, a) does what a divisor needs once, and gives a
 * function of (index, b, c). Where the code is a function on whole arrays, the same kernel runs
 * twice: first with a Run that only writes the operands out, then with one that reads results. */
namespace hc_device {
#include "divisors.h"
#include "pairs.h"

struct Launch {
    const Job *job;
    Tally *tally;
    const float *values;       /* pairs: see pairs.h */
    unsigned char *wrong_rows; /* numerators: a flag for each divisor */
    void *operands, *results;  /* for arrays: `length` values of each operand, and of the result */
    u64 length;
    u64 first, count, stride; /* the strata of packed cases, of divisors or of rows */
    u64 span_first, span_count;
    u64 per_thread;
};

HC_FAST u64 thread_number() { return blockIdx.x * (u64)blockDim.x + threadIdx.x; }
HC_FAST u64 smaller(u64 a, u64 b) { return a < b ? a : b; }

HC_FAST u64 stratum(const Launch &l, u64 i) {
    u64 start = l.first + i * l.stride;
    return l.stride == 1 ? start : start + random_at(l.job->seed, start) % l.stride;
}

/* Every thread of a warp must call this. */
HC_FAST void add_up(u64 *total, u32 mine) {
    for (int lanes = 16; lanes; lanes /= 2) mine += __shfl_down_sync(~0u, mine, lanes);
    if (threadIdx.x % 32 == 0 && mine) atomicAdd(total, (u64)mine);
}

template <class Run> HC_FAST void finish(const Launch &l, Sink *sink, u32 checked) {
    if (!Run::judged) return;
    flush(sink);
    add_up(&l.tally->checked, checked);
}

template <class Run> HC_FAST void evaluate(const Launch &l) {
    const u64 i = thread_number(), *cases = (const u64 *)l.operands;
    if (i >= l.length) return;
    u64 b = Run::arity > 1 ? cases[l.length + i] : 0, c = Run::arity > 2 ? cases[2 * l.length + i] : 0;
    ((typename Run::Result *)l.results)[i] = Run::with(l, cases[i])(i, b, c);
}

template <class Run> HC_FAST void sweep_scattered(const Launch &l) {
    Sink sink = open_sink(l.tally);
    const u64 start = thread_number() * l.per_thread, end = smaller(start + l.per_thread, l.count);
    u32 checked = 0;
    for (u64 i = start; i < end; i++, checked++) {
        u64 packed = stratum(l, i), operands[3] = {0, 0, 0};
        for (int k = 0; k < Run::arity; k++)
            operands[k] = packed >> (Run::arity - 1 - k) * Run::bits & low_bits(Run::bits);
        Case in = {operands[0], operands[1], operands[2]};
        u64 got = Run::with(l, in.a)(i, in.b, in.c);
        if (Run::judged) judge_case(l.job, &sink, in, got);
    }
    finish<Run>(l, &sink, checked);
}

template <class Run> HC_FAST void sweep_divisors(const Launch &l) {
    const Word w = {Run::bits, Run::is_signed, Run::kind == OP_REMAINDER};
    const u64 seed = l.job->seed;
    const u32 ranges = (u32)l.job->n_ranges;
    const u64 start = thread_number() * l.per_thread, end = smaller(start + l.per_thread, l.count);
    Sink sink = open_sink(l.tally);
    u32 checked = 0, divisors = 0, wrong = 0;
    for (u64 i = start; i < end; i++, divisors++) {
        const u64 d = wrap(w, stratum(l, i));
        auto run = Run::with(l, d);
        Divisor divisor = begin_divisor(l.job, w, d);
#pragma unroll 1
        for (u32 r = 0; r < ranges; r++) {
            const u64 low = wrap(w, __ldg(l.job->n_low + r)), high = wrap(w, __ldg(l.job->n_high + r));
            u64 n[NUMERATORS];
            u32 kept = critical_numerators(w, low, high, seed, d, n), left = 0;
            typename Run::Result got[NUMERATORS];
            HC_UNROLL
            for (int k = 0; k < NUMERATORS; k++) {
                u32 counts = kept >> k & 1;
                got[k] = run((i * ranges + r) * NUMERATORS + k, counts ? n[k] : high, 0);
                left |= screen_numerator(w, &divisor, counts, n[k], got[k]) << k;
            }
            HC_UNROLL
            for (int k = 0; k < NUMERATORS && left && Run::judged; k++) {
                Case in = {d, n[k], 0};
                if (left >> k & 1) divisor.is_wrong |= judge_case(l.job, &sink, in, got[k]);
            }
            checked += __popc(kept);
        }
        wrong += end_divisor(l.job, &sink, w, &divisor);
    }
    finish<Run>(l, &sink, checked);
    if (!Run::judged) return;
    add_up(&l.tally->divisors, divisors);
    add_up(&l.tally->wrong_divisors, wrong);
}

/* per_thread divides 2^16, and threads start at its multiples, as judge_run needs. */
template <class Run> HC_FAST void sweep_inputs(const Launch &l) {
    const u64 aligned = (l.span_first / l.per_thread + thread_number()) * l.per_thread;
    const u64 start = aligned < l.span_first ? l.span_first : aligned;
    const u64 end = smaller(aligned + l.per_thread, l.span_first + l.span_count);
    const u32 BATCH = 16;
    Sink sink = open_sink(l.tally);
    u32 checked = 0;
    if (start < end) {
        u32 first = (u32)start, x = first;
        auto previous = Run::with(l, x)(x - l.span_first, 0, 0);
        auto next = [&](u32 at, typename Run::Result got) {
            if (!Run::judged || got == previous) return;
            judge_run(l.job, &sink, first, at - 1, previous);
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
        if (Run::judged) judge_run(l.job, &sink, first, x - 1, previous);
        checked = x - (u32)start;
    }
    finish<Run>(l, &sink, checked);
}

template <class Run, int way, class Function>
HC_FAST void judge_group(const Launch &l, const Screen &screen, Sink *sink, Function &run, u64 row, u32 a, u32 start) {
    const float x = l.values[a];
    u32 count = 0, stamps = 0, first = 0, first_got = 0, first_expected = 0;
#pragma unroll 4
    for (u32 b = start; b != start + GROUP; b++) {
        u32 got = run(row << 16 | b, b, 0);
        if (!Run::judged) continue;
        Screened s = screen_pair(&screen, Run::kind, way, a, b, x, __ldg(l.values + b), got);
        if (screen.enabled & s.settled) continue;
        if (way != AS_PLAIN && (screen.enabled & s.noted)) {
            if (!count++) first = b, first_got = got, first_expected = s.expected;
            stamps += stamp(b, got);
        } else {
            Case in = {a, b, 0};
            judge_case(l.job, sink, in, got);
        }
    }
    if (count) record_noted(l.job, sink, way, a, first, first_got, first_expected, count, stamps);
}

/* The lanes of a warp take neighbouring rows, so they meet NaNs and table entries together. */
template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const u64 row = thread_number() % l.count, start = thread_number() / l.count * l.per_thread;
    const u32 a = (u32)stratum(l, row), checked = start < 0x10000 ? (u32)l.per_thread : 0;
    const Screen screen = l.job->screen;
    Sink sink = open_sink(l.tally);
    auto run = Run::with(l, a);
    for (u32 b = (u32)start; b < (u32)start + checked; b += GROUP) {
        int way = way_to_screen(l.job, a, b);
        if (way == AS_NANS) judge_group<Run, AS_NANS>(l, screen, &sink, run, row, a, b);
        else if (way == AS_PLAIN || Run::kind > OP_DIV) judge_group<Run, AS_PLAIN>(l, screen, &sink, run, row, a, b);
        else judge_group<Run, AS_MODELLED>(l, screen, &sink, run, row, a, b);
    }
    finish<Run>(l, &sink, checked);
}

template <class Run> HC_FAST void sweep_numerators(const Launch &l) {
    const Word w = {Run::bits, Run::is_signed, Run::kind == OP_REMAINDER};
    const u64 row = thread_number() % l.count, start = thread_number() / l.count * l.per_thread;
    const u64 end = smaller(start + l.per_thread, l.span_count);
    Sink sink = open_sink(l.tally);
    u32 checked = 0;
    if (start < end) {
        const u64 d = wrap(w, stratum(l, row));
        auto run = Run::with(l, d);
        Divisor divisor = begin_divisor(l.job, w, d);
        for (; checked < (u32)(end - start); checked++) {
            u64 n = wrap(w, l.span_first + start + checked), got = run(row * l.span_count + start + checked, n, 0);
            if (Run::judged) judge_numerator(l.job, &sink, w, &divisor, n, got);
        }
        if (end_divisor(l.job, &sink, w, &divisor)) l.wrong_rows[row] = 1;
    }
    finish<Run>(l, &sink, checked);
}

template <class Shape> struct WriteOperands : Shape {
    static const bool judged = false;
    HC_FAST auto with(const Launch &l, u64 a) {
        return [&l, a](u64 index, u64 b, u64 c) {
            const u64 operands[3] = {a, b, c};
            for (int k = 0; k < Shape::arity; k++)
                ((typename Shape::Operand *)l.operands)[k * l.length + index] = (typename Shape::Operand)operands[k];
            return typename Shape::Result();
        };
    }
};

template <class Shape> struct ReadResults : Shape {
    HC_FAST auto with(const Launch &l, u64) {
        return [&l](u64 index, u64, u64) { return ((const typename Shape::Result *)l.results)[index]; };
    }
};
} // namespace hc_device
