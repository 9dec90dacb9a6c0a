/* The converter that everyone writes first. It is right for most values that people try. */
#include <stdint.h>
#include <string.h>

static inline uint16_t float_to_half(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t sign = bits >> 16 & 0x8000;
    int exponent = (int)(bits >> 23 & 0xff) - 127 + 15;
    if (exponent <= 0) return sign;
    if (exponent >= 31) return sign | 0x7c00;
    return (uint16_t)(sign | exponent << 10 | (bits >> 13 & 0x3ff));
}

static inline float half_to_float(uint16_t half) {
    uint32_t exponent = half >> 10 & 0x1f, bits = (uint32_t)(half & 0x8000) << 16;
    float value;
    if (exponent == 0) return (bits ? -1.0f : 1.0f) * (float)(half & 0x3ff) / (1 << 24);
    bits |= (exponent == 31 ? 255 : exponent - 15 + 127) << 23 | (uint32_t)(half & 0x3ff) << 13;
    memcpy(&value, &bits, sizeof value);
    return value;
}
