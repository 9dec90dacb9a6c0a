/* The plain conversion inside each case, where `inner_conversion` can tell what came of it. */
void convert_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, const u64 *got, u64 *values, u64 *codes, u64 *is_plain) {
    for (u64 i = 0; i < count; i++) {
        double value = 0;
        is_plain[i] = inner_conversion(op, rules, case_at(op, cases, count, i), got[i], &value, codes + i);
        values[i] = bits_of_double(value);
    }
}
