/* Recording cases in the counts. Cells only ever add, and take minima and maxima, so the order in
 * which cases, threads and shards arrive does not matter. */
#ifndef HC_COUNTS_H
#define HC_COUNTS_H

#include "formats.h"

/* One thread's way into the counts. It gathers cases of one cell, as the device's atomics are slow. */
typedef struct {
    Counts *counts;
    int index;
    Cell held;
} Sink;

HC_FAST int precedes(u64 first, u64 rest, u64 other_first, u64 other_rest) {
    return first < other_first || (first == other_first && rest < other_rest);
}

HC_FAST int is_worse(const Cell *cell, u64 error, u64 first, u64 rest) {
    return cell->error > error || (cell->error == error && precedes(cell->worst_first, cell->worst_rest, first, rest));
}

/* `count` cases of which one is both the lowest and the worst. */
HC_FAST Cell cell_of(u64 count, u64 digest, u64 first, u64 rest, u64 got, u64 expected, u64 error) {
    const u64 gross = error ? ~0ull : 0;
    Cell cell = {count, digest, first, rest, got, expected, first, ~0ull, ~0ull,
                 error, first & gross, rest & gross, got & gross, expected & gross};
    return cell;
}

HC_FAST void absorb(Cell *into, Cell from) {
    into->cases += from.cases;
    into->digest += from.digest;
    if (precedes(from.first, from.rest, into->first, into->rest)) {
        into->first = from.first;
        into->rest = from.rest;
        into->got = from.got;
        into->expected = from.expected;
    }
    if (from.last > into->last) into->last = from.last;
    if (from.least < into->least) into->least = from.least;
    if (from.least_negative < into->least_negative) into->least_negative = from.least_negative;
    if (from.error && is_worse(&from, into->error, into->worst_first, into->worst_rest)) {
        into->error = from.error;
        into->worst_first = from.worst_first;
        into->worst_rest = from.worst_rest;
        into->worst_got = from.worst_got;
        into->worst_expected = from.worst_expected;
    }
}

#ifdef __CUDACC__
HC_FAST int improves_witness(volatile Cell *cell, const Cell *from) {
    u64 first = cell->first; /* read first and written last, so a torn pair hides no lower case */
    return !precedes(first, cell->rest, from->first, from->rest);
}

HC_FAST int improves_worst(volatile Cell *cell, const Cell *from) {
    u64 error = cell->error, first = cell->worst_first; /* in this order, as above */
    return is_worse(from, error, first, cell->worst_rest);
}

HC_FAST void publish_worst(Counts *counts, int index, const Cell *from) {
    volatile Cell *shared = &counts->cells[index];
    u64 bid = from->error << 32 | ~bits_of(__ull2float_rz(from->worst_first));
    if (!improves_worst(shared, from) || atomicMax(&counts->worst_bids[index], bid) > bid) return;
    while (improves_worst(shared, from)) {
        if (atomicCAS(&counts->locks[index], 0ull, 1ull)) continue;
        __threadfence();
        if (improves_worst(shared, from)) {
            shared->worst_got = from->worst_got;
            shared->worst_expected = from->worst_expected;
            shared->worst_rest = from->worst_rest;
            __threadfence();
            shared->worst_first = from->worst_first;
            __threadfence();
            shared->error = from->error;
        }
        __threadfence();
        atomicExch(&counts->locks[index], 0ull);
        break;
    }
}

HC_SLOW void publish(Counts *counts, int index, Cell from) {
    Cell *cell = &counts->cells[index];
    volatile Cell *shared = cell;
    atomicAdd(&cell->cases, from.cases);
    atomicAdd(&cell->digest, from.digest);
    if (from.last > shared->last) atomicMax(&cell->last, from.last);
    if (from.least < shared->least) atomicMin(&cell->least, from.least);
    if (from.least_negative < shared->least_negative) atomicMin(&cell->least_negative, from.least_negative);
    if (from.error) publish_worst(counts, index, &from);
    /* A bid orders nearly as the witness does, and keeps all but a few threads from the lock. */
    u64 rest = from.rest >> 31 ? 1u << 31 | bits_of(__ull2float_rz(from.rest)) : from.rest;
    u64 bid = ~(from.first >> 31 ? 1ull << 63 | from.first >> 1 : from.first << 32 | rest);
    if (!improves_witness(shared, &from) || atomicMax(&counts->bids[index], bid) > bid) return;
    while (improves_witness(shared, &from)) {
        if (atomicCAS(&counts->locks[index], 0ull, 1ull)) continue;
        __threadfence();
        if (improves_witness(shared, &from)) {
            shared->got = from.got;
            shared->expected = from.expected;
            shared->rest = from.rest;
            __threadfence();
            shared->first = from.first;
        }
        __threadfence();
        atomicExch(&counts->locks[index], 0ull);
        break;
    }
}
#else
HC_FAST void publish(Counts *counts, int index, Cell from) {
    if (counts->is_used[index]) absorb(&counts->cells[index], from);
    else counts->cells[index] = from;
    counts->is_used[index] = 1;
}
#endif

HC_FAST Sink open_sink(Counts *counts) {
    Sink sink;
    sink.counts = counts;
    sink.index = -1;
    return sink;
}

HC_FAST void flush(Sink *sink) {
    if (sink->index >= 0) publish(sink->counts, sink->index, sink->held);
    sink->index = -1;
}

HC_FAST void record(Sink *sink, int slot, int place, Cell cases) {
    if (sink->index == slot * BUCKETS + place) {
        absorb(&sink->held, cases);
    } else {
        flush(sink);
        sink->index = slot * BUCKETS + place;
        sink->held = cases;
    }
}

/* A digest is the sum of weight(a) * stamp(other operands, result) over the cases. The weights
 * telescope, so a run of equal results costs no more than one case. */
HC_FAST u64 weight(u64 first, u64 last) { return mix(last + 2) - mix(first + 1); }

/* 24 bits, so that 256 of them add up in a 32-bit lane. */
HC_FAST u32 stamp_of_words(u32 rest_high, u32 rest_low, u64 got) {
    u32 x = rest_low * 0x9e3779b1u + (u32)got * 0x85ebca6bu + rest_high * 0xc2b2ae35u + (u32)(got >> 32) * 0x27d4eb2fu;
    return (x ^ x >> 15) * 0x2c1b3c6du >> 8 | 1;
}

HC_FAST u32 stamp(u64 rest, u64 got) { return stamp_of_words((u32)(rest >> 32), (u32)rest, got); }

HC_FAST u64 top_bits(u64 x, int width, int count) {
    return width >= count ? x >> (width - count) : x << (count - width);
}

/* Where a held operand lies: its sign, then eight steps to each (2^(k-1), 2^k]. */
HC_FAST int octave_place(int negative, u64 magnitude) {
    u64 below = magnitude - (magnitude != 0);
    int octave = below ? 64 - leading_zeros(below) : 0;
    int step = octave ? (octave - 1) * 8 + (int)(top_bits(below, octave, 4) & 7) + (octave == 1) : 0;
    return negative * (BUCKETS / 2) + step;
}

/* Where any other case lies: ten bits of one operand, or of a wide operation's first; else five of each of the first two. */
HC_FAST int place_of(const Operation *op, Case in) {
    if (op->holds_first) return octave_place(has_sign(op->inputs, in.a), integer_magnitude(op->inputs, in.a));
    if (op->arity == 1 || op->lanes) return (int)top_bits(in.a, op->inputs[0].bits, 10);
    return (int)(top_bits(in.a, op->inputs[0].bits, 5) << 5 | top_bits(in.b, op->inputs[1].bits, 5));
}

HC_FAST u64 rest_of(const Operation *op, Case in) { return op->arity == 3 ? in.b << 32 | in.c : in.b; }

#endif
