/* Dividing or multiplying by a scale, and then converting under any Rules. A double holds every
 * operand and product here, and its quotients never come near enough to a tie to land on it. */
#define compute convert
#define is_neighbour is_neighbour_of_conversion
#include "../arithmetic/oracle.h"
#undef compute
#undef is_neighbour

static const Rules IEEE_RULES = {0};
static const Format FLOAT64 = {SPECIALS_IEEE, 64, 1, 1, 52, 1023, 0x7fefffffffffffffull, 1ull << 63};
static const Format FLOAT32 = {SPECIALS_IEEE, 32, 1, 1, 23, 127, 0x7f7fffffull, 1ull << 31};

/* What float32 arithmetic on a scale may add to a result. As SLACK in reference.py. */
#define HC_SLACK_OF(value, side) ((value) * (1 + (side) * 0x1p-21))

HC_FAST double real_of(Number x) { return double_of(signed_key(x)); }
HC_FAST Number number_of(double x) { return decode(&FLOAT64, &IEEE_RULES, bits_of_double(x)); }
HC_FAST double size_of(double x) { return double_of(bits_of_double(x) << 1 >> 1); }
HC_FAST double power_of_two(int exponent) { return double_of((u64)(exponent + 1023) << 52); }
HC_FAST int is_finite(double x) { return (bits_of_double(x) >> 52 & 0x7ff) != 0x7ff; }
HC_FAST int is_power_of_two(double x) { return !(bits_of_double(x) << 12); }
HC_FAST double tensor_scale(const Rules *r) { return double_of(((u64)r->tensor_scale << 29) + (896ull << 52)); }

HC_SLOW Answer narrowed_by_patches(const Format *f, const Rules *r, double x) {
    Operation conversion = {OP_CONVERT, 1};
    conversion.inputs[0] = FLOAT64;
    conversion.result = *f;
    const Case in = {bits_of_double(x), 0, 0};
    return convert(&conversion, r, in);
}

HC_FAST Answer narrowed(const Format *f, const Rules *r, double x) {
    return r->patches[0].law ? narrowed_by_patches(f, r, x) : encode(f, r, number_of(x));
}

HC_FN double to_precision(double x, int bits) {
    const Number n = number_of(x);
    const int unit = n.exponent - bits + 1;
    return n.kind == IS_FINITE ? real_of(scaled(n.negative, round_to_units(n, unit, ROUNDING_NEAREST_EVEN, 0), unit)) : x;
}

/* Whether the rules leave the quotient some slack. */
HC_FAST int divides_loosely(const Rules *r, double divisor) { return r->division == DIVISION_NEAR && !is_power_of_two(divisor); }

/* x / (scale * tensor). `side` is 0, or -1 or 1 for the ends of the slack. */
HC_FN double quotient_of(const Rules *r, double x, double scale, double tensor, int side) {
    double divisor = scale * tensor;
    if (!is_finite(x)) return x;
    if (r->reciprocal_bits) return HC_SLACK_OF(x, side) * to_precision(1 / divisor, r->reciprocal_bits);
    if (r->divisor_bits) divisor = to_precision(divisor, r->divisor_bits);
    switch (r->division) {
    case DIVISION_FLOAT32: return float_div((float)x, (float)divisor);
    case DIVISION_RECIPROCAL: return float_mul((float)x, float_div(1, (float)divisor));
    case DIVISION_RECIPROCAL_FIRST: return float_mul((float)x, float_div(float_div(1, (float)tensor), (float)scale));
    }
    return HC_SLACK_OF(x, side) / divisor;
}

/* Whether the code is that of the product, or with `is_loose` of a value within its slack. */
HC_FN int is_code_of(const Format *f, const Rules *r, double product, int is_loose, u64 code) {
    const u64 low = narrowed(f, r, HC_SLACK_OF(product, -is_loose)).bits;
    if (code == low || !is_loose) return code == low;
    return code > low && code <= narrowed(f, r, HC_SLACK_OF(product, 1)).bits;
}
