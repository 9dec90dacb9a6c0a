/* The TensorRT samples' converter: settle the extremes by thresholds, then compare the remainder
 * with half a unit. */
#include "common.h"

static inline uint16_t narrow(float value) {
    uint32_t bits = float_bits(value), magnitude = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
    if (magnitude > 0x7f800000) return 0x7fff;
    if (magnitude >= 0x477ff000) return (uint16_t)(sign | 0x7c00);
    if (magnitude <= 0x33000000) return (uint16_t)sign;

    int is_normal = magnitude >= 0x38800000;
    uint32_t scaled = is_normal ? magnitude - 0x38000000 : (magnitude & 0x7fffff) | 0x800000;
    uint32_t unit_log = is_normal ? 13 : 126 - (magnitude >> 23);
    uint32_t units = scaled >> unit_log, twice_left = 2 * (scaled - (units << unit_log));
    if (twice_left > 1u << unit_log || (twice_left == 1u << unit_log && units % 2)) units++;
    return (uint16_t)(sign | units);
}

static inline float widen(uint16_t code) {
    uint32_t sign = (uint32_t)(code >> 15) << 31, magnitude = code & 0x7fffu;
    if (magnitude > 0x7c00) return bits_float(0x7fffffff);
    if (magnitude == 0x7c00) return bits_float(sign | 0x7f800000);
    if (!magnitude) return bits_float(sign);
    uint32_t wide = magnitude << 13, offset = 112;
    for (; wide < 0x800000; wide <<= 1) offset--;
    return bits_float(sign | (wide + (offset << 23)));
}
