/* Judging results against the claim, and against the model of what the code really does. */
#ifndef HC_JUDGE_H
#define HC_JUDGE_H

#include "operations.h"
#include "tally.h"

typedef struct {
    u64 expected, modelled;
    int slot, missed;
} Verdict;

HC_FAST Outcome compute(const Operation *op, const Rules *r, Case in) {
    if (op->kind >= OP_QUOTIENT) return compute_division(word_of(op), r, in.b, in.a);
    return compute_float(op, r, in);
}

/* Equal, but for which NaN it is, and which zero where min and max may return either. */
HC_FAST int agrees(const Operation *op, const Rules *r, Case in, u64 got, u64 wanted) {
    if (got == wanted) return 1;
    u64 sign = sign_bit(&op->result);
    if (r->tie == TIE_EITHER && (in.a ^ in.b) == sign && (got ^ wanted) == sign && !(got & ~sign))
        return op->result.specials != SPECIALS_FNUZ;
    return is_nan(&op->result, got) && is_nan(&op->result, wanted);
}

/* The step after which the model's result no longer changed. */
HC_FN int culprit(const Job *job, Case in, u64 modelled) {
    int step = job->steps - 1;
    while (step > 0 && agrees(&job->op, job->rules, in, compute(&job->op, &job->rules[step], in).bits, modelled))
        step--;
    return step;
}

HC_FN int nan_slot(const Job *job, Case in, u64 got, u64 expected) {
    const Format *source = &job->op.source, *f = &job->op.result;
    int arity = job->op.arity;
    int signalled = is_signalling(source, in.a) || (arity > 1 && is_signalling(source, in.b))
                    || (arity > 2 && is_signalling(source, in.c));
    int kind = got == job->canonical_nan[0] || got == job->canonical_nan[1] ? NAN_CANONICALIZED
               : signalled && is_signalling(f, got) && !is_signalling(f, expected) ? NAN_SIGNALING_KEPT
               : (got ^ expected) == sign_bit(f) ? NAN_SIGN_LOST : NAN_PAYLOAD_CHANGED;
    int permitted = job->allow == ALLOW_ANY_NAN || (job->allow == ALLOW_QUIET_NAN && !is_signalling(f, got));
    if (!permitted && arity > 1 && job->rules[0].nan < NAN_CUDA) {
        /* Which of several NaN operands is passed on is the compiler's choice. */
        u64 operands[3] = {in.a, in.b, in.c};
        for (int i = 0; i < arity; i++)
            permitted |= is_nan(source, operands[i]) && got == (operands[i] | quiet_bit(f));
    }
    return (permitted ? SLOT_PERMITTED_NAN : SLOT_FORBIDDEN_NAN) + kind;
}

HC_FAST Verdict verdict_against(const Job *job, Case in, u64 got, Outcome expected) {
    const Operation *op = &job->op;
    Verdict v = {expected.bits, expected.bits, SLOT_NONE, SLOT_NONE};
    if (!expected.specified) {
        v.slot = SLOT_UNSPECIFIED;
        return v;
    }
    int right = agrees(op, job->rules, in, got, v.expected);
    if (!right) v.slot = SLOT_UNEXPLAINED;
    else if (got != v.expected && is_nan(&op->result, got)) v.slot = nan_slot(job, in, got, v.expected);
    if (!job->steps) return v;
    const Rules *model = &job->rules[job->steps];
    v.modelled = compute(op, model, in).bits;
    if (agrees(op, model, in, got, v.modelled)) {
        if (!right) v.slot = SLOT_STEP + culprit(job, in, v.modelled);
    } else if (!agrees(op, job->rules, in, v.modelled, v.expected)) {
        v.missed = SLOT_MISSED + culprit(job, in, v.modelled);
    }
    return v;
}

HC_FAST Verdict verdict(const Job *job, Case in, u64 got) {
    return verdict_against(job, in, got, compute(&job->op, job->rules, in));
}

HC_FAST int is_violation(int slot) {
    return (slot >= SLOT_STEP && slot < SLOT_MISSED) || (slot >= SLOT_UNEXPLAINED && slot < SLOT_PERMITTED_NAN);
}

/* Record the cases from `in` up to a = last, which share a result and a verdict. */
HC_FAST void record_verdict(const Job *job, Sink *sink, Case in, u64 last, u64 got, Verdict v) {
    if (v.slot == SLOT_NONE && v.missed == SLOT_NONE) return;
    u64 rest = rest_of(&job->op, in);
    u64 least = job->op.kind >= OP_QUOTIENT ? magnitude_of(word_of(&job->op), in.b) : 0;
    Cell cases = {last - in.a + 1, weight(in.a, last) * stamp(rest, got), in.a, rest, got, v.expected, last, least};
    int place = place_of(&job->op, in);
    if (v.slot != SLOT_NONE) record(sink, v.slot, place, cases);
    if (v.missed != SLOT_NONE) record(sink, v.missed, place, cases);
}

/* Returns whether the result violates the claim. */
HC_SLOW int judge_case(const Job *job, Sink *sink, Case in, u64 got) {
    Verdict v = verdict(job, in, got);
    record_verdict(job, sink, in, in.a, got, v);
    return is_violation(v.slot);
}

HC_SLOW Verdict verdict_at(const Job *job, u64 x, u64 got) {
    Case in = {x, 0, 0};
    return verdict(job, in, got);
}

HC_FAST int same_verdict(Verdict a, Verdict b) {
    return a.expected == b.expected && a.modelled == b.modelled && a.slot == b.slot && a.missed == b.missed;
}

/* How far the verdict `v` on `got` holds. The inputs of a conversion must lie in one aligned block
 * of 2^16, where results are monotonic: equal at two inputs, they are equal between. */
HC_FAST u64 last_alike(const Job *job, u64 first, u64 last, u64 got, Verdict v) {
    if (job->rules[job->steps].nan_becomes == NAN_BECOMES_LOW_BITS && is_nan(&job->op.source, last))
        return first; /* the one model that is not */
    u64 same = first, differs = last + 1;
    for (u64 x = last; x > same; x = same + (differs - same) / 2) {
        if (same_verdict(v, verdict_at(job, x, got))) same = x;
        else differs = x;
    }
    return same;
}

/* Judge consecutive inputs, of one such block, that all gave `got`. */
HC_SLOW void judge_run(const Job *job, Sink *sink, u64 first, u64 last, u64 got) {
    while (first <= last) {
        Verdict v = verdict_at(job, first, got);
        u64 same = last_alike(job, first, last, got, v);
        Case in = {first, 0, 0};
        record_verdict(job, sink, in, same, got, v);
        first = same + 1;
    }
}

#endif
