#include <string.h>

#include "../converted.c"
#include "sweeps.h"

void scales_all(const Operation *op, const Rules *rules, u64 count, const u64 *maxima, u64 *found) {
    for (u64 i = 0; i < count; i++) {
        const Scales s = scales_of(op, rules, maxima[i]);
        found[i] = s.wanted, found[count + i] = s.low, found[2 * count + i] = s.high, found[3 * count + i] = s.is_tiny;
    }
}

/* Tells whether there is nothing to count; and counts it, if there is a sink. */
static int is_clean(const Job *job, Sink *sink, u64 amax, u64 x, u64 got) {
    const Case in = {amax, x, 0};
    const Verdict v = verdict(job, in, got);
    if (sink) record_verdict(job, sink, in, amax, got, v);
    return v.slot == OUTCOME_NONE && v.missed == OUTCOME_NONE;
}

void fill_maxima(const Operation *op, u64 first, u64 count, u64 room, u32 *x) {
    const u32 lanes = op->lanes;
    u32 probe = 0;
    memset(x, 0, room * lanes * sizeof *x);
    for (u32 amax = first; amax < first + count; amax++, x += lanes) {
        if (amax == first || !(amax & 0x7fffff)) probe = probe_of(op, amax);
        x[amax & (lanes - 1)] = amax | (amax & lanes ? 1u << 31 : 0);
        x[(amax + 1) & (lanes - 1)] = probe;
    }
}

enum { PERIOD = 64 }; /* blocks, after which the maximum has the same place and sign */

static int are_clean(const Job *job, Sink *sink, u64 first, u64 start, u64 stop, Outputs out) {
    const Operation *op = &job->op;
    int all = 1;
    for (u64 i = start, amax = first + start; i < stop && (all || sink); i++, amax++) {
        all &= is_clean(job, sink, amax, signed_by(op, amax, amax), word_at(op, out, i, amax % op->lanes));
        all &= is_clean(job, sink, amax, probe_of(op, amax), word_at(op, out, i, (amax + 1) % op->lanes));
    }
    return all;
}

/* The outputs repeat with each period. The right ones only rise with the maximum, so if the first
 * period and the last are right, so are those between. */
static void judge_repeats(const Job *job, Sink *sink, u64 first, u64 start, u64 stop, Outputs out) {
    if (stop - start <= 4 * PERIOD) {
        are_clean(job, sink, first, start, stop, out);
    } else if (!are_clean(job, 0, first, start, start + PERIOD, out) || !are_clean(job, 0, first, stop - PERIOD, stop, out)) {
        judge_repeats(job, sink, first, start, (start + stop) / 2, out);
        judge_repeats(job, sink, first, (start + stop) / 2, stop, out);
    }
}

void judge_maxima(const Job *job, Counts *counts, u64 first, u64 count, Outputs out) {
    const u64 size = job->op.lanes * value_size(out.form);
    const char *y = out.y;
    Sink sink = open_sink(counts);
    for (u64 start = 0, stop; start < count; start = stop) {
        for (stop = start + PERIOD; stop + PERIOD <= count && (first + start) >> 23 == (first + stop + PERIOD - 1) >> 23; stop += PERIOD) {
            if (!out.form && memcmp(out.scales + stop, out.scales + start, PERIOD)) break;
            if (memcmp(y + stop * size, y + start * size, PERIOD * size)) break;
        }
        judge_repeats(job, &sink, first, start, stop = stop < count ? stop : count, out);
    }
    flush(&sink);
    counts->checked += 2 * count;
}

enum { MOST_BLOCKS = 4480, MOST_ELEMENTS = 72000 }; /* in a row of pairs */

/* The elements of a row; and the outputs of each block when it was last found clean, under these scales. */
typedef struct {
    int is_filled;
    Scales claim, model;
    unsigned short x[MOST_ELEMENTS];
    unsigned char is_clean[MOST_BLOCKS], scales[MOST_BLOCKS];
    u64 y[MOST_ELEMENTS / 2];
} Memo;

void fill_pairs(const Operation *op, u64 rows, const u64 *maxima, u64 length, unsigned short *x, void *memory) {
    Memo *memo = memory;
    const u32 lanes = op->lanes;
    for (u32 i = 0; !memo->is_filled && i < MOST_ELEMENTS; i++) memo->x[i] = element_at(op, turn_at(op, i / lanes, i % lanes));
    memo->is_filled = 1;
    for (u64 row = 0; row < rows; row++, x += length * lanes) {
        const u32 amax = maxima[row], whole = 2 * (amax + 1) / (lanes - 1);
        memcpy(x, memo->x, whole * lanes * sizeof *x);
        for (u32 i = whole * lanes; i < length * lanes; i++) x[i] = i < (whole + 1) * lanes && is_paired(op, amax, whole, i % lanes) ? memo->x[i] : 0;
        for (u32 block = 0; block < length; block++) x[block * lanes + (block & (lanes - 1))] = amax | (block & lanes ? 0x8000 : 0);
    }
}

/* Among elements of one sign, equal results are all right if the first and the last are. */
static int judge_block(const Job *job, Sink *sink, u64 amax, u64 block, Outputs out, u64 at) {
    const Operation *op = &job->op;
    u64 x[32], got[32];
    int count = 0, all = !job->rules[job->steps].patches[0].law;
    for (int lane = 0; lane < op->lanes; lane++)
        if (is_paired(op, amax, block, lane)) x[count] = element_at(op, turn_at(op, block, lane)), got[count++] = word_at(op, out, at, lane);
    for (int i = 0; i < count && all; i++)
        if (i < 2 || i + 2 >= count || got[i - 2] != got[i] || got[i + 2] != got[i]) all = is_clean(job, 0, amax, x[i], got[i]);
    if (all) return 1;
    all = 1;
    for (int i = 0; i < count; i++) all &= is_clean(job, sink, amax, x[i], got[i]);
    return all;
}

/* Whether the block's outputs are those in the memo, but for the maximum's own. */
HC_FAST int is_as_before(const u64 *before, const char *y, u32 words, u32 size, u32 lane) {
    u64 differs = 0;
    for (u32 i = 0; i < words; i++) {
        u64 now;
        memcpy(&now, y + 8 * i, 8);
        differs |= (now ^ before[i]) & ~(i == lane * size / 8 ? low_bits(8 * size) << lane * size % 8 * 8 : 0);
    }
    return !differs;
}

void judge_pairs(const Job *job, Counts *counts, u64 rows, const u64 *maxima, u64 length, Outputs out, void *memory) {
    const Operation *op = &job->op;
    const u32 lanes = op->lanes, size = value_size(out.form), words = lanes * size / 8;
    Memo *memo = memory;
    Sink sink = open_sink(counts);
    for (u64 row = 0; row < rows; row++) {
        const u32 amax = maxima[row], whole = 2 * (amax + 1) / (lanes - 1);
        const Scales claim = scales_of(op, job->rules, amax), model = scales_of(op, job->rules + job->steps, amax);
        if (!are_same_scales(claim, memo->claim) || !are_same_scales(model, memo->model)) memset(memo->is_clean, 0, MOST_BLOCKS);
        memo->claim = claim, memo->model = model;
        for (u32 block = 0; block < whole; block++) {
            const u64 at = row * length + block;
            const char *y = (const char *)out.y + 8 * words * at;
            const unsigned char scale = out.form ? 0 : out.scales[at];
            u64 *before = memo->y + words * block;
            if (memo->is_clean[block] && memo->scales[block] == scale && is_as_before(before, y, words, size, block & (lanes - 1))) continue;
            memo->is_clean[block] = judge_block(job, &sink, amax, block, out, at);
            memo->scales[block] = scale;
            memcpy(before, y, 8 * words);
        }
        judge_block(job, &sink, amax, whole, out, row * length + whole);
        counts->checked += 2 * (amax + 1);
    }
    flush(&sink);
}
