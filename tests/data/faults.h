/* Converters and a divider that are right, or have one fault planted. Valid as C, C++ and CUDA. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum Fault {
    RIGHT, TRUNCATES, TIES_AWAY, STICKY_LOST, EARLY_UNDERFLOW, FLUSHES, EARLY_OVERFLOW, RUNS_INTO_NAN,
    ZERO_SIGN_LOST, NAN_DROPPED, SATURATES, KEEPS_NEGATIVE_ZERO, SUBNORMAL_AS_NORMAL,
    MULTIPLIER_WRAPS, SUM_OVERFLOWS, SHIFTS_BY_32, LOOPS_FOREVER
};
enum Specials { IEEE, FN, FNUZ, NONE };

static inline uint32_t bits_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline uint16_t to_narrow(float x, int e, int m, int bias, int specials, int fault) {
    const uint32_t sign_bit = 1u << (e + m), all = sign_bit - 1;
    const uint32_t largest = specials == IEEE ? all - (1u << m) : all - (specials == FN);
    uint32_t sign = bits_of(x) >> 31 ? sign_bit : 0, magnitude = bits_of(x) & 0x7fffffff;
    uint32_t beyond = specials == NONE || fault == SATURATES ? largest : largest + 1;
    if (magnitude > 0x7f800000) {
        if (specials != IEEE) return (uint16_t)(sign | (largest + (specials != NONE)));
        uint32_t payload = (magnitude & 0x7fffff) >> (23 - m);
        return (uint16_t)(sign | (largest + 1) | payload | (fault == NAN_DROPPED ? 0 : 1u << (m - 1)));
    }
    if (magnitude == 0x7f800000) return (uint16_t)(sign | beyond);

    int field = (int)(magnitude >> 23), binade = (field ? field : 1) - 128 + bias;
    uint64_t significand = (uint64_t)((magnitude & 0x7fffff) | (field ? 0x800000 : 0)) << 32;
    if (binade < 0) significand = binade < -40 ? significand != 0 : significand >> -binade;
    if (fault == STICKY_LOST) significand &= ~0xffffffffull;
    uint64_t unit = 1ull << (55 - m), rest = significand % unit;
    uint32_t code = ((uint32_t)(binade < 0 ? 0 : binade) << m) + (uint32_t)(significand / unit);
    if (fault == EARLY_OVERFLOW && code == largest && rest) code++;
    else if (fault == TRUNCATES || (fault == EARLY_UNDERFLOW && !code)) rest = 0;
    else code += rest > unit / 2 || (rest == unit / 2 && (code % 2 || fault == TIES_AWAY));

    if (fault == FLUSHES && binade < 0) code = 0;
    if (code > largest) code = fault == RUNS_INTO_NAN ? (code < all ? code : all) : beyond;
    if (!code && specials == FNUZ && fault != KEEPS_NEGATIVE_ZERO) sign = 0;
    return (uint16_t)(!magnitude && fault == ZERO_SIGN_LOST ? 0 : sign | code);
}

static inline uint16_t to_half(float x, int fault) { return to_narrow(x, 5, 10, 15, IEEE, fault); }

static inline float to_float(uint16_t h, int fault) {
    uint32_t sign = (uint32_t)(h & 0x8000) << 16, magnitude = h & 0x7fffu;
    if (magnitude >= 0x7c00) return float_of(sign | 0x70000000 | magnitude << 13);
    if (magnitude >= 0x400 || (magnitude && fault == SUBNORMAL_AS_NORMAL))
        return float_of(sign | ((magnitude << 13) + 0x38000000));
    return float_of(sign | (fault == FLUSHES ? 0 : bits_of((float)magnitude / 16777216.0f)));
}

/* Right, unless the thread flushes subnormal results: it lets a float multiplication round them. */
static inline uint16_t to_half_by_scaling(float x) {
    uint32_t magnitude = bits_of(x) & 0x7fffffff;
    if (magnitude >= 0x38800000 || magnitude < 0x800000) return to_half(x, RIGHT);
    volatile float scale = 0x1p-125f;
    return (uint16_t)((bits_of(x) >> 16 & 0x8000) | bits_of(float_of(magnitude) * scale));
}

/* Granlund and Montgomery's scheme. */
static inline uint32_t divide(uint32_t n, uint32_t d, int fault) {
    volatile uint32_t shift = 0;
    if (fault == LOOPS_FOREVER) while (1u << shift % 32 < d) shift = shift + 1;
    else for (uint32_t below = d - 1; below; below >>= 1) shift = shift + 1;
    uint32_t multiplier = (uint32_t)((((1ull << shift) - d) << 32) / d + 1);
    uint64_t high = (uint64_t)multiplier * n >> 32;
    if (fault == MULTIPLIER_WRAPS && d == 1) return (uint32_t)high;
    if (fault == SUM_OVERFLOWS) return (uint32_t)((uint64_t)(uint32_t)(high + n) >> shift);
    if (fault == SHIFTS_BY_32) return (uint32_t)((high + n) >> shift % 32);
    return (uint32_t)((high + n) >> shift);
}
