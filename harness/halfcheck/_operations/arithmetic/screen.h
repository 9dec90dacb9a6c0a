/* The fast check of arithmetic on 16-bit floats. It has no branches, so that compilers vectorise it.
 *
 * For formats of at most 11 bits of precision, a float32 sum, product or quotient lies on the
 * same side of every rounding boundary as the exact one, unless a sum absorbs an operand whole.
 * A fused multiply-add does not, and is rounded to odd instead (fused.h).
 * The screen settles results that are right, or wrong as the model's rounding says. It leaves the
 * rest to judge_case, and with it every operand that the table of values gives as NaN. */
#include "fused.h"

typedef Setup Screen;

/* The first two are 0 or 1. A noted result is misrounded, or a canonical NaN. */
typedef struct {
    u32 settled, noted, expected;
} Screened;

HC_FAST u32 pick(u32 condition, u32 yes, u32 no) { return condition ? yes : no; }
HC_FAST int larger(int a, int b) { return a > b ? a : b; }
HC_FAST u32 is_nan_code(const Screen *s, u32 code) { return (int)(code & 0x7fff) > (int)s->infinity; }

/* All the operands but the last. */
typedef struct {
    u32 a, b;
    u32 lead; /* the first of them that is NaN, if one is */
    u32 may_be_invalid; /* then the operation's own NaN comes before the last operand's */
    float x; /* a, or else a * b */
} Row;

/* `major` is a; of a triple, a and b packed. */
HC_FAST Row begin_row(const Screen *s, int kind, const float *values, u32 major) {
    if (kind != OP_MULADD) {
        Row pair = {major, 0, major, 0, values[major]};
        return pair;
    }
    const u32 a = major >> 16, b = major & 0xffff;
    const u32 has_infinity = ((a & 0x7fff) == s->infinity) | ((b & 0x7fff) == s->infinity);
    const u32 lead = pick(is_nan_code(s, a), a, b);
    Row triple = {a, b, lead, has_infinity & !is_nan_code(s, lead), product_to_add(values[a], values[b])};
    return triple;
}

HC_FAST Case case_in(int kind, Row row, u32 last) {
    Case in = {row.a, kind == OP_MULADD ? row.b : last, kind == OP_MULADD ? last : 0};
    return in;
}

HC_FAST u32 nearest_float(int kind, float x, float y) {
    return bits_of(kind == OP_ADD || kind == OP_MULADD ? float_add(x, y) : kind == OP_SUB ? float_sub(x, y)
                   : kind == OP_MUL ? float_mul(x, y) : float_div(x, y));
}

/* A float32 that rounds to nearest as the exact result does. */
HC_FAST u32 exact_enough(int kind, float x, float y) { return kind == OP_MULADD ? sum_to_odd(x, y) : nearest_float(kind, x, y); }

/* A subnormal result is rounded by adding a float whose last place is the smallest subnormal. */
HC_FAST u32 round_to_nearest(const Screen *s, u32 value) {
    u32 magnitude = value & 0x7fffffff;
    u32 min_normal = s->min_exponent << 23, aligner = min_normal + (s->dropped_bits << 23);
    u32 bias = (1u << (s->dropped_bits - 1)) - 1 - min_normal + (1u << 23);
    u32 normal = (magnitude + bias + (magnitude >> s->dropped_bits & 1)) >> s->dropped_bits;
    u32 subnormal = bits_of(float_add(float_of(magnitude), float_of(aligner))) - aligner;
    u32 code = pick((int)magnitude < (int)min_normal, subnormal, normal);
    return pick(code < s->huge[0], code, s->huge[0]) | (value >> 16 & 0x8000);
}

HC_FAST Screened screen_plain(const Screen *s, int kind, float x, float y, u32 got) {
    u32 exact = exact_enough(kind, x, y), expected = round_to_nearest(s, exact);
    u32 ordinary = (exact & 0x7fffffff) - s->plain_from <= 0x7f800000 - s->plain_from;
    Screened result = {ordinary & (got == expected), 0, expected};
    return result;
}

HC_FAST u32 round_screened(const Screen *s, const u32 *above, u32 value) {
    u32 negative = value >> 31, magnitude = value & 0x7fffffff;
    int binade = (int)(magnitude >> 23) - (int)s->min_exponent;
    int dropped = -larger(-25, -(int)s->dropped_bits - larger(-binade, 0));
    u32 significand = (magnitude & 0x7fffff) | 0x800000, whole = significand >> dropped, odd = whole & 1;
    u32 limit = pick(negative, pick(odd, above[3], above[2]), pick(odd, above[1], above[0]));
    u32 code = ((u32)larger(binade, 0) << (23 - s->dropped_bits)) + whole + (significand << (32 - dropped) > limit);
    return pick((int)magnitude >= (int)s->huge_from, pick(negative, s->huge[1], s->huge[0]), code | negative << 15);
}

HC_FAST u32 is_ordinary(const Screen *s, u32 value) {
    int magnitude = (int)(value & 0x7fffffff);
    return ((magnitude >= (int)s->plain_from) & (magnitude < (int)s->plain_to))
           | ((magnitude >= (int)s->huge_from) & (magnitude <= 0x7f800000));
}

HC_FAST Screened screen_modelled(const Screen *s, int kind, int is_simple, float x, float y, u32 got) {
    u32 near = nearest_float(kind, x, y), exact = exact_enough(kind, x, y);
    if (!is_simple && (kind == OP_ADD || kind == OP_SUB)) {
        u32 left = bits_of(x), right = bits_of(y) ^ (kind == OP_SUB ? 0x80000000u : 0);
        exact += pick((near == left) | (near == right), pick((left ^ right) >> 31, ~0u, 1), 0);
    }
    u32 expected = is_simple ? round_to_nearest(s, exact) : round_screened(s, s->claim_above, exact);
    u32 modelled = round_screened(s, s->model_above, pick(s->model_is_exact, exact, near));
    u32 follows = is_ordinary(s, near) & (kind == OP_MULADD ? is_ordinary(s, exact) : 1) & (got == modelled);
    Screened result = {follows & (got == expected), follows & (got != expected), expected};
    return result;
}

HC_FAST Screened screen_nans(const Screen *s, Row row, u32 last, u32 got) {
    u32 applies = s->nan_is_plain & !row.may_be_invalid & (is_nan_code(s, row.lead) | is_nan_code(s, last));
    u32 expected = (pick(is_nan_code(s, row.lead), row.lead, last) & s->nan_kept) | s->nan_set;
    u32 canonical = (got == s->canonical_nan[0]) | (got == s->canonical_nan[1]);
    Screened result = {applies & (got == expected), applies & canonical & (got != expected), expected};
    return result;
}

/* A group of cases is screened in the cheapest way that serves. PLAIN: the claim is nearest-even
 * and the model is the claim. SIMPLE: the claim is that, and exact_enough is all that counts. */
enum { AS_PLAIN, AS_SIMPLE, AS_MODELLED, AS_NANS, WAYS };

HC_FAST int way_for_numbers(const Job *job) {
    if (job->rules[0].rounding != ROUNDING_NEAREST_EVEN) return AS_MODELLED;
    int is_sum = job->op.kind == OP_ADD || job->op.kind == OP_SUB;
    return !job->steps ? AS_PLAIN : !is_sum || !job->setup.model_is_exact ? AS_SIMPLE : AS_MODELLED;
}

HC_FAST int has_nans(const Screen *s, Row row, u32 group) { return is_nan_code(s, row.lead) | is_nan_code(s, group + GROUP / 2); }

/* `y` is the value of the last operand. */
HC_FAST Screened screen_case(const Screen *s, int kind, int way, Row row, u32 last, float y, u32 got) {
    if (way == AS_NANS) return screen_nans(s, row, last, got);
    return way == AS_PLAIN ? screen_plain(s, kind, row.x, y, got) : screen_modelled(s, kind, way == AS_SIMPLE, row.x, y, got);
}

/* Record the `count` noted results of one group, of which `in` is the first. */
HC_FAST void record_noted(const Job *job, Sink *sink, int way, Case in, u32 got, u32 expected, u32 count, u32 stamps) {
    Cell cases = cell_of(count, weight(in.a, in.a) * stamps, in.a, rest_of(&job->op, in), got, expected, 0);
    int slot = way == AS_NANS ? (int)OUTCOME_PERMITTED_NAN + (int)NAN_CHANGE_CANONICALIZED : (int)job->setup.slot;
    record(sink, slot, place_of(&job->op, in), cases);
}
