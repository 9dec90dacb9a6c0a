/* The fast check of pairs of 16-bit floats. It has no branches, so that compilers vectorise it.
 * It settles right results for ordinary numbers and for NaNs, and leaves the rest to judge_case. */

HC_FAST int rank_of(u32 code) { return (int)(code & 0x7fff) ^ -(int)(code >> 15); }

HC_FAST u32 is_settled(Setup s, int kind, u32 a, u32 b, u32 got) {
    int left = rank_of(a), right = rank_of(b);
    u32 expected = kind == OP_MIN ? (left < right ? a : b) : kind == OP_MAX ? (left > right ? a : b)
                   : kind == OP_EQ ? left == right : kind == OP_NE ? left != right
                   : kind == OP_LT ? left < right : kind == OP_LE ? left <= right
                   : kind == OP_GT ? left > right : left >= right;
    u32 ordinary = ((a & 0x7fff) - s.lowest < s.count) & ((b & 0x7fff) - s.lowest < s.count);
    u32 unordered = ((int)(a & 0x7fff) > (int)s.last_number) | ((int)(b & 0x7fff) > (int)s.last_number);
    return (ordinary & (got == expected)) | (unordered & (got == (kind == OP_NE)));
}
