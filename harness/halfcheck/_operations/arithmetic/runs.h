/* The fast check of a conversion. It is a step function, so a run of equal results is judged at its ends. */

HC_SLOW Verdict verdict_at(const Job *job, u64 x, u64 got) {
    Case in = {x, 0, 0};
    return verdict(job, in, got);
}

/* What else must be alike for two inputs to be recorded together. */
HC_SLOW u64 state_at(const Job *job, u64 x, u64 got, Verdict v) {
    const Case in = {x, 0, 0};
    const Rules *model = &job->rules[job->steps];
    return error_in(job, in, got, v) + (model->patches[0].law ? mix(patch_state(&job->op, model, in)) : 0);
}

HC_FAST int same_verdict(Verdict a, Verdict b) {
    return a.expected == b.expected && a.modelled == b.modelled && a.slot == b.slot && a.missed == b.missed;
}

/* How far the verdict `v` on `got` and its error hold. The inputs must lie in one aligned block
 * of 2^16, where results are monotonic: equal at two inputs, they are equal between. */
HC_FAST u64 last_alike(const Job *job, u64 first, u64 last, u64 got, Verdict v) {
    if (!job->has_shortcuts) return first;
    if (job->rules[job->steps].nan_becomes == NAN_BECOMES_LOW_BITS && is_nan(job->op.inputs, last))
        return first; /* the one model that is not */
    const int has_state = is_violation(v.slot) || job->rules[job->steps].patches[0].law;
    const u64 state = has_state ? state_at(job, first, got, v) : 0;
    u64 same = first, differs = last + 1;
    for (u64 x = last; x > same; x = same + (differs - same) / 2) {
        if (same_verdict(v, verdict_at(job, x, got)) && (!has_state || state_at(job, x, got, v) == state)) same = x;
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
