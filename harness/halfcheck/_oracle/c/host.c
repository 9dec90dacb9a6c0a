/* Every family's entry points on the host. `cases` is a row of `count` values for each operand. */
#include "host.h"

HC_FAST Case case_at(const Operation *op, const u64 *cases, u64 count, u64 i) {
    Case in = {cases[i], op->arity > 1 ? cases[count + i] : 0, op->arity > 2 ? cases[2 * count + i] : 0};
    return in;
}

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

/* `wrong` tells whether the group of the case before has gone wrong. Returns the same for this one. */
HC_FAST int count_group(Counts *counts, const u64 *held, u64 i, int wrong, int violates) {
    int is_new = !i || held[i - 1] != held[i];
    wrong &= !is_new;
    counts->groups += is_new;
    counts->wrong_groups += violates && !wrong;
    return wrong | violates;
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
