/* Listed cases on the host. `cases` is a row of `count` values for each operand. */
#include "host.h"

HC_FAST Case case_at(const Operation *op, const u64 *cases, u64 count, u64 i) {
    Case in = {cases[i], op->arity > 1 ? cases[count + i] : 0, op->arity > 2 ? cases[2 * count + i] : 0};
    return in;
}

/* `wrong` tells whether the group of the case before has gone wrong. Returns the same for this one. */
HC_FAST int count_group(Counts *counts, const u64 *held, u64 i, int wrong, int violates) {
    int is_new = !i || held[i - 1] != held[i];
    wrong &= !is_new;
    counts->groups += is_new;
    counts->wrong_groups += violates && !wrong;
    return wrong | violates;
}
