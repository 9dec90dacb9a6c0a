typedef struct { int unused; } Setup;
void convert_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, const u64 *got, u64 *values, u64 *codes, u64 *is_plain);
