/* The sweep that every family has on the device: packed cases, judged one by one. */
template <class Run> HC_FAST void sweep_scattered(const Launch &l) {
    const Job *job = (const Job *)l.job;
    Sink sink = open_sink((Counts *)l.counts);
    const u64 start = thread_number() * l.per_thread, end = smaller(start + l.per_thread, l.count);
    u32 checked = 0;
    for (u64 i = start; i < end; i++, checked++) {
        u64 packed = stratum(l, i), operands[3] = {0, 0, 0};
        for (int k = Run::arity - 1; k >= 0; k--) {
            operands[k] = packed & low_bits(Run::bits(k));
            packed >>= Run::bits(k) % 64;
        }
        Case in = {operands[0], operands[1], operands[2]};
        u64 got = Run::with(l, in.a)(i, in.b, in.c);
        if (Run::judged) judge_case(job, &sink, in, got);
    }
    finish<Run>(l, &sink, checked);
}
