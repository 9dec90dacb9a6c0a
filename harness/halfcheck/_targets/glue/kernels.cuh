/* What the families' sweeps on the device share. Each makes its cases, runs them and judges them
 * in one kernel.
 *
 * `Run` is the code under test: Run::with(launch, a) does what a held operand needs once, and gives a
 * function of (index, b, c). Where the code is a function on whole arrays, the same kernel runs
 * twice: first with a Run that only writes the operands out, then with one that reads results. */

HC_FAST u64 thread_number() { return blockIdx.x * (u64)blockDim.x + threadIdx.x; }
HC_FAST u64 smaller(u64 a, u64 b) { return a < b ? a : b; }

HC_FAST u64 stratum(const Launch &l, u64 i) {
    u64 start = l.first + i * l.stride;
    return l.stride == 1 ? start : start + random_at(l.seed, start) % l.stride;
}

/* A thread's share of a Block of pairs: b from `start` to `end`, cut at multiples of per_thread.
 * The lanes of a warp take neighbouring rows, so they meet NaNs and table entries together. */
struct Stretch {
    u64 index; /* of the case whose b is 0 */
    u32 a, start, end;
};

HC_FAST Stretch stretch_of_pairs(const Launch &l) {
    const u64 row = thread_number() % l.count, stop = l.span_first + l.span_count;
    const u64 aligned = (l.span_first / l.per_thread + thread_number() / l.count) * l.per_thread;
    const u64 start = smaller(aligned < l.span_first ? l.span_first : aligned, stop);
    Stretch s = {row * l.span_count - l.span_first, (u32)stratum(l, row), (u32)start, (u32)smaller(aligned + l.per_thread, stop)};
    return s;
}

/* Every thread of a warp must call this. */
HC_FAST void add_up(u64 *total, u32 mine) {
    for (int lanes = 16; lanes; lanes /= 2) mine += __shfl_down_sync(~0u, mine, lanes);
    if (threadIdx.x % 32 == 0 && mine) atomicAdd(total, (u64)mine);
}

template <class Run> HC_FAST void finish(const Launch &l, Sink *sink, u32 checked) {
    if (!Run::judged) return;
    flush(sink);
    add_up(&((Counts *)l.counts)->checked, checked);
}

template <class Run> HC_FAST void evaluate(const Launch &l) {
    const u64 i = thread_number(), *cases = (const u64 *)l.operands;
    if (i >= l.length) return;
    u64 b = Run::arity > 1 ? cases[l.length + i] : 0, c = Run::arity > 2 ? cases[2 * l.length + i] : 0;
    ((typename Run::Result *)l.results)[i] = Run::with(l, cases[i])(i, b, c);
}

/* A row of the table is a count and the addresses of three operands and of the results. Each
 * thread makes one row's call; or, given per_thread, that many cases of the only row. */
template <class Run, class Array> HC_FAST void make_calls(const Launch &l, Array array) {
    const u64 first = thread_number() * l.per_thread;
    const u64 *row = (const u64 *)l.table + (l.per_thread ? 0 : 5 * thread_number());
    if (l.per_thread ? first >= row[0] : thread_number() >= l.length) return;
    void *operands[3];
    HC_UNROLL
    for (int k = 0; k < 3; k++) {
        const int bits = Run::bits(k);
        operands[k] = (char *)row[1 + k] + first * (bits <= 8 ? 1 : bits <= 16 ? 2 : bits / 8);
    }
    array(l.per_thread ? l.per_thread : row[0], operands, (typename Run::Result *)row[4] + first, (int)l.lane_bits);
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
