/* The entry points that every audit needs. */

void compute_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u64 *results, _Bool *specified) {
    for (u64 i = 0; i < count; i++) {
        Answer result = compute(op, rules, case_at(op, cases, count, i));
        results[i] = result.bits;
        specified[i] = result.specified;
    }
}

void match_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, const u64 *got, _Bool *matches) {
    for (u64 i = 0; i < count; i++) {
        Answer result = answer_to(op, rules, case_at(op, cases, count, i), got[i]);
        matches[i] = !result.specified || agrees(op, result.either_zero, got[i], result.bits);
    }
}

void weigh_all(const Job *job, u64 count, const u64 *cases, const u64 *got, u64 *slots, u64 *errors) {
    for (u64 i = 0; i < count; i++) {
        Case in = case_at(&job->op, cases, count, i);
        Verdict v = verdict(job, in, got[i]);
        slots[i] = (u64)v.slot;
        errors[i] = error_in(job, in, got[i], v);
    }
}

/* Trials of array code draw the same few cases again and again, so each is looked for among the earlier. */
void flag_violations(const Job *job, u64 count, const u64 *cases, const u64 *got, _Bool *violates) {
    u64 latest[1024] = {0};
    for (u64 i = 0; i < count; i++) {
        const Case in = case_at(&job->op, cases, count, i);
        u64 *const slot = latest + (((in.a * 31 + in.b) * 31 + in.c) * 0x9e3779b97f4a7c15ull >> 54), earlier = *slot;
        const Case other = case_at(&job->op, cases, count, earlier);
        const int is_same = earlier < i && other.a == in.a && other.b == in.b && other.c == in.c && got[earlier] == got[i];
        violates[i] = is_same ? violates[earlier] : is_violation(verdict(job, in, got[i]).slot);
        *slot = i;
    }
}

void judge_cases(const Job *job, Counts *counts, u64 count, const u64 *cases, const u64 *got) {
    Sink sink = open_sink(counts);
    for (u64 i = 0, wrong = 0; i < count; i++) {
        int violates = judge_case(job, &sink, case_at(&job->op, cases, count, i), got[i]);
        if (job->op.holds_first) wrong = count_group(counts, cases, i, wrong, violates);
    }
    flush(&sink);
    counts->checked += count;
}
