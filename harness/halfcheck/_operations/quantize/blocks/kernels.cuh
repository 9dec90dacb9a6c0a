/* The two sweeps on the device. A kernel that is not judged writes the blocks, an element a thread;
 * one that is judges their outputs. `table` is the scales, and `lane_bits` the form. */
#include "sweeps.h"

HC_FAST Outputs outputs_of(const Launch &l) { return Outputs{(const unsigned char *)l.table, l.results, (int)l.lane_bits}; }

template <class Run> HC_FAST void sweep_maxima(const Launch &l) {
    const Job *job = (const Job *)l.job;
    const Operation *op = &job->op;
    const u32 i = thread_number(), lanes = op->lanes;
    if (!Run::judged) {
        if (i >= l.length * lanes) return;
        const u32 amax = l.first + i / lanes, after = (i - amax) & (lanes - 1);
        ((u32 *)l.operands)[i] = i / lanes >= l.count || after > 1 ? 0 : after ? probe_of(op, amax) : amax | (amax & lanes ? 1u << 31 : 0);
        return;
    }
    Sink sink = open_sink((Counts *)l.counts);
    u32 checked = 0;
    for (u32 block = i; block < l.count; block += l.stride, checked += 2) {
        const u32 amax = l.first + block;
        judge_case(job, &sink, Case{amax, signed_by(op, amax, amax), 0}, word_at(op, outputs_of(l), block, amax % lanes));
        judge_case(job, &sink, Case{amax, probe_of(op, amax), 0}, word_at(op, outputs_of(l), block, (amax + 1) % lanes));
    }
    finish<Run>(l, &sink, checked);
}

/* `wrong_rows` holds the maximum of each of `count` rows of `length` blocks. */
template <class Run> HC_FAST void sweep_pairs(const Launch &l) {
    const Job *job = (const Job *)l.job;
    const Operation *op = &job->op;
    const u64 *maxima = (const u64 *)l.wrong_rows;
    const u32 i = thread_number(), lanes = op->lanes, length = l.length;
    if (!Run::judged) {
        if (i >= l.count * length * lanes) return;
        const u32 amax = maxima[i / lanes / length], block = i / lanes % length, lane = i % lanes;
        ((unsigned short *)l.operands)[i] = is_paired(op, amax, block, lane) ? element_at(op, turn_at(op, block, lane))
                                            : lane == block % lanes ? signed_by(op, amax, block) : 0;
        return;
    }
    Sink sink = open_sink((Counts *)l.counts);
    u32 checked = 0;
    for (u32 lane = 0; i < l.count * length && lane < lanes; lane++) {
        const u32 amax = maxima[i / length], block = i % length;
        if (!is_paired(op, amax, block, lane)) continue;
        judge_case(job, &sink, Case{amax, element_at(op, turn_at(op, block, lane)), 0}, word_at(op, outputs_of(l), i, lane));
        checked++;
    }
    finish<Run>(l, &sink, checked);
}
