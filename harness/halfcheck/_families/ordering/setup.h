/* What the fast check of 16-bit pairs needs; see screen.h. */
typedef struct {
    u32 lowest, count; /* the magnitudes that the claim and the model both order rightly */
    u32 last_number;   /* the magnitude above which both take a NaN for unordered */
} Setup;

/* In rows.c: every b for one a. */
void judge_pairs(const Job *job, Tally *tally, u64 a, const void *got);
