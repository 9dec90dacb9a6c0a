/* The fast check of pairs of 16-bit floats. It has no branches, so that compilers vectorise it.
 *
 * For formats of at most 11 bits of precision, a float32 sum, product or quotient lies on the
 * same side of every rounding boundary as the exact one, unless a sum absorbs an operand whole.
 * The screen settles results that are right, or wrong as the model's rounding says. It leaves the
 * rest to judge_case, and with it every operand that the table of values gives as NaN. */
#ifndef HC_PAIRS_H
#define HC_PAIRS_H

#include "judge.h"

enum { GROUP = 256 };

/* Each field but `expected` is 0 or 1. */
typedef struct {
    u32 settled, misrounded, expected;
} Screened;

HC_FAST u32 pick(u32 condition, u32 yes, u32 no) { return condition ? yes : no; }

HC_FAST u32 round_screened(const Screen *s, const u32 *above, u32 value, int nearest_even) {
    u32 negative = value >> 31, magnitude = value & 0x7fffffff;
    int binade = (int)(magnitude >> 23) - (int)s->min_exponent;
    int dropped = (int)s->dropped_bits - (binade < 0 ? binade : 0);
    dropped = dropped > 25 ? 25 : dropped;
    u32 significand = (magnitude & 0x7fffff) | 0x800000, whole = significand >> dropped, odd = whole & 1;
    u32 limit = nearest_even ? 0x80000000u - odd
                             : pick(negative, pick(odd, above[3], above[2]), pick(odd, above[1], above[0]));
    u32 code = ((u32)(binade < 0 ? 0 : binade) << (23 - s->dropped_bits)) + whole
               + (significand << (32 - dropped) > limit);
    return pick((int)magnitude >= (int)s->huge_from, pick(negative, s->huge[1], s->huge[0]), code | negative << 15);
}

/* `plain` says that the claim is nearest-even and that the model is the claim. */
HC_FAST Screened screen_arithmetic(const Screen *s, int kind, int plain, u32 a, u32 b, float x, float y, u32 got) {
    u32 near = bits_of(kind == OP_ADD ? float_add(x, y) : kind == OP_SUB ? float_sub(x, y)
                       : kind == OP_MUL ? float_mul(x, y) : float_div(x, y));
    u32 exact = near;
    if (!plain && (kind == OP_ADD || kind == OP_SUB)) {
        u32 left = bits_of(x), right = bits_of(y) ^ (kind == OP_SUB ? 0x80000000u : 0);
        exact += pick((near == left) | (near == right), pick((left ^ right) >> 31, ~0u, 1), 0);
    }
    u32 expected = round_screened(s, s->claim_above, exact, plain);
    u32 modelled = plain ? expected
                         : round_screened(s, s->model_above, pick(s->model_is_exact, exact, near), 0);
    int magnitude = (int)(near & 0x7fffffff);
    u32 ordinary = ((magnitude >= (int)s->plain_from) & (magnitude < (int)s->plain_to))
                   | ((magnitude >= (int)s->huge_from) & (magnitude <= 0x7f800000));
    u32 a_is_nan = (int)(a & 0x7fff) > (int)s->infinity, b_is_nan = (int)(b & 0x7fff) > (int)s->infinity;
    u32 passes_nan = s->nan_is_plain & (a_is_nan | b_is_nan) & (got == (pick(a_is_nan, a, b) | s->quiet_bit));
    u32 follows = ordinary & (got == modelled);
    Screened result = {passes_nan | (follows & (got == expected)), follows & (got != expected), expected};
    return result;
}

/* Orders two table values without float comparisons, which the user's flags could change. */
HC_FAST int rank_of(float x) {
    u32 bits = bits_of(x);
    return (int)(bits ^ pick(bits >> 31, 0x7fffffff, 0));
}

HC_FAST Screened screen_order(const Screen *s, int kind, u32 a, u32 b, float x, float y, u32 got) {
    int left = rank_of(x), right = rank_of(y);
    u32 expected = kind == OP_MIN ? pick(left < right, a, b) : kind == OP_MAX ? pick(left > right, a, b)
                   : kind == OP_EQ ? left == right : kind == OP_NE ? left != right
                   : kind == OP_LT ? left < right : kind == OP_LE ? left <= right
                   : kind == OP_GT ? left > right : left >= right;
    u32 ordinary = ((bits_of(x) & 0x7fffffff) < 0x7f800000) & ((bits_of(y) & 0x7fffffff) < 0x7f800000);
    u32 unordered = ((int)(a & 0x7fff) > (int)s->infinity) | ((int)(b & 0x7fff) > (int)s->infinity);
    u32 refuses_nan = (kind >= OP_EQ) & s->nan_is_plain & unordered & (got == (kind == OP_NE));
    Screened result = {(ordinary & (got == expected)) | refuses_nan, 0, expected};
    return result;
}

HC_FAST Screened screen_pair(const Screen *s, int kind, int plain, u32 a, u32 b, float x, float y, u32 got) {
    return kind <= OP_DIV ? screen_arithmetic(s, kind, plain, a, b, x, y, got) : screen_order(s, kind, a, b, x, y, got);
}

HC_FAST int is_plain_job(const Job *job) { return !job->steps && job->rules[0].rounding == ROUNDING_NEAREST_EVEN; }

/* Record `count` misrounded results of one group, of which `b` is the first. */
HC_FAST void record_misrounded(const Job *job, Sink *sink, u32 a, u32 b, u32 got, u32 expected, u32 count, u32 stamps) {
    Case in = {a, b, 0};
    Cell cases = {count, weight(a, a) * stamps, a, b, got, expected, a, 0};
    record(sink, (int)job->screen.slot, place_of(&job->op, in), cases);
}

#endif
