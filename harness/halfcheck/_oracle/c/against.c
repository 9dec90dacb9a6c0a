/* Holding results to another implementation's. */

void judge_against(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got, const u64 *expected) {
    Sink sink = open_sink(counts);
    for (u64 i = 0, wrong = 0; i < count; i++) {
        int violates = 0;
        if (got[i] != expected[i]) {
            Case in = case_at(&job->op, cases, count, i);
            Answer theirs = compute(&job->op, job->rules, in);
            theirs.bits = expected[i];
            Verdict v = verdict_against(job, in, got[i], theirs);
            record_verdict(job, &sink, in, in.a, got[i], v);
            violates = is_violation(v.slot);
        }
        if (job->op.holds_first) wrong = count_group(counts, cases, i, wrong, violates);
    }
    flush(&sink);
    counts->checked += count;
}
