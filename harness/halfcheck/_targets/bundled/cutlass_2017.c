/* CUTLASS's host half_t: shift the significand into place, then round on what was shifted out. */
#include "common.h"

static inline uint16_t narrow(float value) {
    uint32_t bits = float_bits(value), sign = bits >> 16 & 0x8000;
    int power = (int)(bits >> 23 & 0xff) - 127;
    if (power == 128 && bits << 9) return 0x7fff;
    if (power > 15) return (uint16_t)(sign | 0x7c00);
    if (power < -25) return (uint16_t)sign;

    /* The kept bits end up in the high word, and the lost ones at the top of the low word. */
    uint64_t significand = (uint64_t)((bits & 0x7fffff) | 0x800000) << 32;
    uint64_t placed = significand >> (power < -14 ? -1 - power : 13);
    uint32_t code = (uint32_t)(placed >> 32), lost = (uint32_t)placed;
    if (power >= -14) code += (uint32_t)(power + 14) << 10;
    if (lost > 0x80000000u || (lost == 0x80000000u && code % 2)) code++;
    return (uint16_t)(sign | code);
}

static inline float widen(uint16_t code) {
    uint32_t sign = (uint32_t)(code >> 15) << 31, field = code >> 10 & 31, fraction = code & 0x3ffu;
    if (field == 31) return bits_float(fraction ? 0x7fffffff : sign | 0x7f800000);
    if (field) return bits_float(sign | (field + 112) << 23 | fraction << 13);
    if (!fraction) return 0.0f; /* the header's fault: -0 as well */
    uint32_t biased = 113;
    for (; fraction < 0x400; fraction *= 2) biased--;
    return bits_float(sign | biased << 23 | (fraction - 0x400) << 13);
}
