/* The blocks of the two sweeps, as sweeps.py describes them, for the host and the device. */

HC_FAST u64 signed_by(const Operation *op, u64 amax, u64 turn) { return amax | (turn / op->lanes & 1) * op->inputs->sign_bit; }

/* 1.25 of the smallest element under the floor rule, which a scale twice as large would change. */
HC_FAST u64 probe_of(const Operation *op, u64 amax) {
    const int bits = op->inputs->fraction_bits;
    const int field = (int)(amax >> bits) - element_max_exponent(op) + element_min_exponent(op) - element_fraction_bits(op);
    return field > 0 ? (u64)field << bits | 1ull << (bits - 2) : 0;
}

/* The elements of a row of pairs count up through the magnitudes, each in both signs. */
HC_FAST u64 turn_at(const Operation *op, u64 block, int lane) { return block * (op->lanes - 1) + lane - (lane > (int)(block % op->lanes)); }
HC_FAST u64 element_at(const Operation *op, u64 turn) { return turn >> 1 | (turn & 1) * op->inputs->sign_bit; }
HC_FAST int is_paired(const Operation *op, u64 amax, u64 block, int lane) {
    return lane != (int)(block % op->lanes) && turn_at(op, block, lane) >> 1 <= amax;
}

HC_FAST int value_size(int form) { return form ? form == 1 ? 4 : 2 : 1; }

HC_FAST u64 word_at(const Operation *op, Outputs out, u64 block, int lane) {
    const u64 bits = result_at(out.y, value_size(out.form), block * op->lanes + lane);
    return out.form ? (u64)out.form << 32 | bits : (u64)out.scales[block] << 8 | bits;
}
