enum { NUMERATORS = 16 }; /* the most that a divisor is tried at, in one claimed range */

typedef struct {
    u64 ranges, low[MAX_RANGES], high[MAX_RANGES]; /* of the claimed numerators */
} Setup;

/* d and n need room for NUMERATORS * ranges * count + 1 values. Returns how many cases were written. */
u64 expand_divisors(const Job *job, u64 count, const u64 *divisors, u64 *d, u64 *n);
void judge_divisions(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got);
/* In rows.c: consecutive numerators of one divisor. Returns whether any is wrong. */
int judge_numerators(const Job *job, Counts *counts, u64 d, u64 first, u64 count, const void *got);
void lay_out_divisors(const Job *job, u64 count, const u64 *divisors, u64 *d, u64 *n, u32 *kept);
void judge_divisors(const Job *job, Counts *counts, u64 count, const u64 *d, const u64 *n, const u32 *kept, const void *got);
