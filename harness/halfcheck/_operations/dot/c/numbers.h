/* Every product and every partial sum is a normal double, so doubles carry them exactly. */

#define INLINE static inline __attribute__((always_inline))

INLINE uint64_t bits_of(double x) { return (union { double real; uint64_t bits; }){.real = x}.bits; }
INLINE double real_of(uint64_t x) { return (union { double real; uint64_t bits; }){.bits = x}.real; }
INLINE double power_of_two(int exponent) { return real_of((uint64_t)(exponent + 1023) << 52); }
INLINE int exponent_of(double x) { return (int)(bits_of(x) >> 52 & 0x7ff) - 1023; }
INLINE int larger(int a, int b) { return a > b ? a : b; }
INLINE int smaller(int a, int b) { return a < b ? a : b; }
INLINE double with_sign(double magnitude, int negative) { return real_of(bits_of(magnitude) | (uint64_t)negative << 63); }

INLINE double decoded(const Format *f, uint32_t code) {
    const uint32_t magnitude = code & (f->sign_bit - 1), hidden = 1u << f->fraction_bits;
    if (magnitude > f->max_finite || (code == f->nan && code))
        return magnitude == f->infinity && magnitude ? with_sign(INFINITY, code >= f->sign_bit) : NAN;
    const int field = magnitude >> f->fraction_bits, is_normal = field != 0;
    const double unit = power_of_two(field - is_normal + f->min_exponent - f->fraction_bits);
    return with_sign((int32_t)((magnitude & (hidden - 1)) + is_normal * hidden) * unit, code >= f->sign_bit);
}

/* Of a value that the format holds. */
INLINE uint32_t encoded(const Format *f, double x) {
    const uint32_t sign = signbit(x) ? f->sign_bit : 0;
    if (!isfinite(x)) return isnan(x) ? f->nan : sign | f->infinity;
    const int exponent = larger(exponent_of(x), f->min_exponent);
    const uint32_t units = (uint32_t)(fabs(x) * power_of_two(f->fraction_bits - exponent));
    return sign | (units + ((uint32_t)(exponent - f->min_exponent) << f->fraction_bits));
}

INLINE int is_subnormal(const Format *f, double x) { return x != 0 && exponent_of(x) < f->min_exponent; }

/* A magnitude as a whole number. */
INLINE int64_t whole(double magnitude, int negative, enum Rounding rounding) {
    const int64_t below = (int64_t)magnitude;
    const double rest = magnitude - (double)below;
    switch (rounding) {
    case ROUNDING_NEAREST_EVEN: return below + ((rest > 0.5) | ((rest == 0.5) & (int)below));
    case ROUNDING_NEAREST_AWAY: return below + (rest >= 0.5);
    case ROUNDING_UP: return below + ((rest > 0) & !negative);
    case ROUNDING_DOWN: return below + ((rest > 0) & negative);
    case ROUNDING_ODD: return below | (rest > 0);
    default: return below;
    }
}

/* `x` is the nearest double to the exact value, and `rest` has the sign of what it lacks. */
INLINE double rounded(const Adder *adder, double x, double rest) {
    if (x == 0 || !isfinite(x) || adder->bits == 53) return x;
    const int negative = x < 0, is_normal = exponent_of(x) >= adder->min_exponent && exponent_of(x) <= adder->max_exponent;
    if (rest == 0 && is_normal && !(bits_of(x) << (11 + adder->bits))) return x; /* as most sums of few terms */
    if (rest != 0 && !(bits_of(x) & 1)) x = real_of(bits_of(x) + ((rest < 0) == negative ? 1 : -1)); /* to odd */
    if (adder->via_float && (x = (float)x, x == 0 || isinf(x))) return x;
    const int exponent = adder->flushes ? exponent_of(x) : larger(exponent_of(x), adder->min_exponent);
    const int last = exponent - adder->bits + 1;
    double magnitude = (double)whole(fabs(x) * power_of_two(-last), negative, adder->rounding) * power_of_two(last);
    if (adder->flushes && exponent_of(magnitude) < adder->min_exponent) magnitude = 0;
    if (exponent_of(magnitude) > adder->max_exponent) {
        const int is_inward = adder->rounding == ROUNDING_TOWARD_ZERO || adder->rounding == ROUNDING_ODD ||
                              adder->rounding == (negative ? ROUNDING_UP : ROUNDING_DOWN);
        const int stops = adder->overflow == OVERFLOW_SATURATE || (adder->overflow == OVERFLOW_BY_ROUNDING && is_inward);
        magnitude = stops ? power_of_two(adder->max_exponent) * (2 - power_of_two(1 - adder->bits)) : INFINITY;
    }
    return with_sign(magnitude, negative);
}

/* Knuth's two-sum: a + b is exactly the result plus *rest. */
INLINE double two_sum(double a, double b, double *rest) {
    const double sum = a + b, from_b = sum - a;
    *rest = (a - (sum - from_b)) + (b - from_b);
    return sum;
}
