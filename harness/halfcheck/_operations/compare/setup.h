/* What the fast check of 16-bit pairs needs; see screen.h. */
typedef struct {
    u32 lowest, count; /* the magnitudes that the claim and the model both order rightly */
    u32 last_number;   /* the magnitude above which both take a NaN for unordered */
} Setup;

/* In rows.c: whole groups of b for one a. */
void judge_pairs(const Job *job, Counts *counts, u64 a, u32 first, u32 count, const void *got);
void locate_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *keys);
