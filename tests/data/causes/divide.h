/* Division by multiplying, with the mistakes that are usual in it. */
#include <stdint.h>

static uint32_t high(uint32_t a, uint32_t b) { return (uint64_t)a * b >> 32; }
static int ceil_log2(uint32_t d) { return d == 1 ? 0 : 32 - __builtin_clz(d - 1); }

/* The low word of Granlund and Montgomery's 33-bit multiplier. */
static uint32_t magic(uint32_t d) { return (((1ull << ceil_log2(d)) - d) << 32) / d + 1; }

static uint32_t add_in_a_word(uint32_t n, uint32_t d) {
    return (uint64_t)(high(n, magic(d)) + n) >> ceil_log2(d);
}

/* As libdivide chooses: a shift, else a 32-bit multiplier if its error is small, else the add. */
static uint32_t add_in_a_word_if_needed(uint32_t n, uint32_t d) {
    int shift = 31 - __builtin_clz(d);
    if (!(d & (d - 1))) return n >> shift;
    uint64_t power = 1ull << (32 + shift);
    if (d - power % d < 1u << shift) return high(n, power / d + 1) >> shift;
    return add_in_a_word(n, d);
}

/* The mask is what x86 and Arm do to a 32-bit shift's count, without the undefined behaviour. */
static uint32_t shift_a_word(uint32_t n, uint32_t d) {
    uint64_t sum = (uint64_t)high(n, magic(d)) + n;
    return sum >> (ceil_log2(d) & 31);
}

/* Lemire's 64-bit reciprocal wraps to 0 for d = 1. */
static uint32_t wide_reciprocal(uint32_t n, uint32_t d) {
    return (unsigned __int128)(UINT64_MAX / d + 1) * n >> 64;
}

/* The add step halves, so d = 1 would need a shift by -1. */
static uint32_t always_halve(uint32_t n, uint32_t d) {
    uint32_t t = high(n, magic(d));
    return (t + ((n - t) >> 1)) >> (d == 1 ? 0 : ceil_log2(d) - 1);
}

static uint32_t times(uint32_t n, uint64_t multiplier, int shift) {
    return (unsigned __int128)n * multiplier >> shift;
}

static uint32_t shifted_ceiling(uint32_t n, uint32_t d) {
    int shift = 31 + ceil_log2(d);
    return times(n, ((1ull << shift) + d - 1) / d, shift);
}

static uint32_t wide_floor(uint32_t n, uint32_t d) {
    int shift = 32 + ceil_log2(d);
    return times(n, ((unsigned __int128)1 << shift) / d, shift);
}

static int32_t floor_divide(int64_t n, int64_t d) { return n / d - (n % d && (n < 0) != (d < 0)); }

/* abs() as it comes out in two's complement: the most negative value stays negative. */
static int64_t wrapping_abs(int32_t x) { return (int32_t)(x < 0 ? 0u - x : (uint32_t)x); }
static int64_t wide_abs(int64_t x) { return x < 0 ? -x : x; }

static int32_t with_sign(int32_t n, int32_t d, int64_t quotient) {
    return (n < 0) != (d < 0) ? -quotient : quotient;
}
