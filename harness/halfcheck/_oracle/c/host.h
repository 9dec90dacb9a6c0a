/* What Python calls, in host.c. cffi reads this file as it is. */
void compute_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *results, _Bool *specified);
void match_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, const u64 *got, _Bool *matches);
void weigh_all(const Job *job, u64 count, const u64 *cases, const u64 *got, u64 *slots, u64 *errors);
void flag_violations(const Job *job, u64 count, const u64 *cases, const u64 *got, _Bool *violates);
void judge_cases(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got);
void judge_against(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got, const u64 *expected);
