/* Whose rounding from float32, as processors have it, is that of both the claim and the model. */
enum { HARDWARE_NONE, HARDWARE_HALF, HARDWARE_BFLOAT16 };

/* What the fast check of 16-bit arithmetic needs; see screen.h. */
typedef struct {
    u32 enabled, hardware, dropped_bits, min_exponent, infinity;
    u32 plain_from, plain_to, huge_from;
    u32 claim_above[4], model_above[4], huge[2];
    u32 model_is_exact, slot;
    u32 nan_is_plain, nan_kept, nan_set, canonical_nan[2];
} Setup;

void measure_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys);
void locate_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys);
u64 rounding_limit(const Rules *rules, int negative, int odd);
/* In flags.c. */
void mark_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u32 *marks);
/* In runs.c: consecutive inputs of a conversion. */
void judge_inputs(const Job *job, Counts *counts, u64 first, u64 count, const void *got, int size);
/* In runs.c: ranges of float32 inputs with one result each: a row of first inputs, and a row of last ones. */
void judge_ranges(const Job *job, Counts *counts, u64 count, const u64 *ends, const u64 *got);
/* In rows.c: consecutive values of the last operand. */
void judge_rows(const Job *job, Counts *counts, const float *values, u64 rows, const u64 *majors, u32 first, u32 count, const void *got);
