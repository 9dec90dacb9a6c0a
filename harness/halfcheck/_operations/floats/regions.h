/* Where a patch holds. See patches/patch.py. */

HC_FAST u64 region_key(Number x) {
    const u64 infinity = 0x7ffull << 52;
    if (x.kind <= IS_FINITE) return x.kind == IS_ZERO ? 0 : magnitude_key(x);
    return x.kind == IS_INFINITE ? infinity : infinity | (x.significand ? x.significand >> 12 : 1ull << 51);
}

/* The key, with the sign above it. */
HC_FAST u64 signed_key(Number x) { return (u64)x.negative << 63 | region_key(x); }

HC_FAST int covers(const Patch *p, Number x, u64 operand) {
    const u64 key = region_key(x);
    return (p->signs >> x.negative & 1) && key >= p->low && key < p->high && !(p->low_word_zero && (u32)operand);
}

/* The last of them that holds for x, or null. */
HC_FN const Patch *patch_at(const Rules *r, Number x, u64 operand) {
    const Patch *found = 0;
    for (int i = 0; i < MAX_PARTS && r->patches[i].law; i++)
        if (covers(r->patches + i, x, operand)) found = r->patches + i;
    return found;
}
