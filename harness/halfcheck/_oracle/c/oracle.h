/* What Python calls. cffi reads this file as it is. */

void compute_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, u64 *results, _Bool *specified);
void match_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, const u64 *got, _Bool *matches);
void measure_all(const Operation *op, const Rules *rules, const u64 *cases, u64 count, u64 *keys);
void place_all(const Operation *op, const u64 *cases, u64 count, u64 *places);
u64 rounding_limit(int rounding, int negative, int odd);

/* d and n need room for NUMERATORS * n_ranges * count + 1 values. Returns how many cases were written. */
u64 expand_divisors(const Job *job, const u64 *divisors, u64 count, u64 *d, u64 *n);

/* Any cases; those of one divisor must stand together. */
void judge_cases(const Job *job, Tally *tally, const u64 *cases, u64 count, const u64 *got);
void judge_against(const Job *job, Tally *tally, const u64 *cases, u64 count, const u64 *got, const u64 *expected);
/* Consecutive inputs of a conversion. */
void judge_inputs(const Job *job, Tally *tally, u64 first, u64 count, const void *got, int size);
/* Ranges of float32 inputs with one result each: a row of first inputs, and a row of last ones. */
void judge_runs(const Job *job, Tally *tally, const u64 *ends, u64 count, const u64 *got);
/* In rows.c: every b for one a; consecutive numerators of one divisor (returns whether any is wrong). */
void judge_pairs(const Job *job, Tally *tally, const float *values, u64 a, const void *got, int size);
int judge_numerators(const Job *job, Tally *tally, u64 d, u64 first, u64 count, const void *got);

/* The thread's floating-point state. */
typedef struct {
    u64 words[8];
} Environment;
enum { STATE_DEFAULT, STATE_UP, STATE_DOWN, STATE_TOWARD_ZERO, STATE_FLUSH_TO_ZERO, STATE_DENORMALS_ARE_ZERO };
void default_environment(Environment *out);
void swap_environment(Environment *other);
int enter_state(int state);
