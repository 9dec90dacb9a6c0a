void locate_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys) {
    for (u64 i = 0; i < count; i++) keys[i] = signed_key(decode(op->inputs, rules, cases[i]));
}
