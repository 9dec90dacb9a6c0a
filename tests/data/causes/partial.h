/* Code with a fault in only a part of its range. */
#include "convert.h"

static uint16_t right_half(float x) { return to_half(x, NONE); }
static uint8_t right_e5m2(uint16_t x) { return to_e5m2(x, NONE); }
static uint16_t size_of(uint16_t h) { return h & 0x7fff; }
static int is_subnormal(uint16_t h) { return size_of(h) && size_of(h) < 0x400; }

/* Rounds a normal result by adding `bias` to the 8 dropped bits. */
static uint8_t biased(uint16_t h, int bias) {
    return size_of(h) > 0x7b00 ? right_e5m2(h) : (h + bias) >> 8;
}

/* The subnormal path, with what it takes for the hidden bit, and for the width of a shift. */
static uint16_t by_shifting(float x, uint32_t hidden, int width) {
    int field = bits_of(x) >> 23 & 255, shift = (126 - field) % width;
    if (field > 112 || !field) return right_half(x);
    uint64_t significand = (bits_of(x) & 0x7fffff) | hidden;
    uint32_t kept = shift > 40 ? 0 : (significand >> shift) + (shift && increment(significand, shift, 0, NONE));
    return (bits_of(x) >> 16 & 0x8000) | kept;
}

/* Their NaNs are all one, so that only the planted fault shows. */
static uint16_t from_double(double x) { return x != x ? 0x7e00 : double_to_half(x); }
static uint16_t sum(uint16_t a, uint16_t b) { return from_double((double)value(a) + value(b)); }
static uint16_t product(uint16_t a, uint16_t b) { return from_double((double)value(a) * value(b)); }

/* Takes the shortcut for zero before it looks for infinity. */
static uint16_t product_of_zero_first(uint16_t a, uint16_t b) {
    int has_zero = !size_of(a) || !size_of(b);
    return has_zero && !is_nan(a) && !is_nan(b) ? (a ^ b) & 0x8000 : product(a, b);
}

/* Keeps the sign of a wherever b is no larger. */
static uint16_t sum_with_sign_of_larger(uint16_t a, uint16_t b) {
    return (a ^ b) == 0x8000 && size_of(a) < 0x7c00 ? a & 0x8000 : sum(a, b);
}
