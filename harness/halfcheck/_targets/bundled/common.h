/* Shared by the bundled backends. It holds no rounding code. */
#ifndef BUNDLED_COMMON_H
#define BUNDLED_COMMON_H

#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A cast to an integer that is defined for NaN and infinity too; no claim covers those. */
static inline int64_t whole_part(float value) {
    return (float_bits(value) & 0x7fffffff) < 0x5f000000 ? (int64_t)value : 0;
}

#endif
