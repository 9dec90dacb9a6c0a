void measure_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys) {
    for (u64 i = 0; i < count; i++) {
        Number x = exact(op, rules, case_at(op, cases, count, i));
        keys[i] = x.kind == IS_FINITE ? magnitude_key(x) : 0;
    }
}

void locate_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys) {
    for (u64 i = 0; i < count; i++) keys[i] = signed_key(subject(op, rules, case_at(op, cases, count, i)));
}

u64 rounding_limit(const Rules *rules, int negative, int odd) { return rounds_away_above(rules->rounding, negative, odd); }
