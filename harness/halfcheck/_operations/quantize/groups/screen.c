/* Making groups, and a quick look at them. One that passes has codes that are nearest beyond doubt. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
enum { F32, BF16, F16 };

INLINE float as_float(uint32_t bits) { float x; memcpy(&x, &bits, 4); return x; }

/* The bits of a float32 with the same value. That of an infinite half is merely large. */
INLINE uint32_t widened(const void *row, int i, int source) {
    if (source == F32) return ((const uint32_t *)row)[i];
    const uint32_t code = ((const uint16_t *)row)[i], magnitude = code & 0x7fff;
    if (source == BF16) return code << 16;
    const float tiny = (float)(int32_t)magnitude * 0x1p-24f;
    uint32_t bits;
    memcpy(&bits, &tiny, 4);
    return (code & 0x8000) << 16 | (magnitude < 0x400 ? bits : (magnitude << 13) + (112u << 23));
}

/* Floats are in the order of these integers, which a compiler can compare in vectors. */
INLINE int32_t flipped(int32_t bits) { return bits ^ (bits >> 31 & 0x7fffffff); }

INLINE void screen_as(int source, int is_integer, int64_t count, int size, const char *x, const float *scales,
                      const float *zero_points, const uint8_t *codes, int lowest, int highest,
                      const float *cells, float *ends, uint8_t *passes) {
    for (int64_t g = 0; g < count; g++, x += size * (source == F32 ? 4 : 2), codes += size) {
        const float inverse = 1 / scales[g], zero = zero_points[g];
        int32_t least = INT32_MAX, greatest = INT32_MIN, is_right = 1;
        for (int i = 0; i < size; i++) {
            const uint32_t bits = widened(x, i, source);
            const int32_t key = flipped((int32_t)bits);
            least = key < least ? key : least;
            greatest = key > greatest ? key : greatest;
            const float quotient = as_float(bits) * inverse;
            if (is_integer) {
                const int level = ((codes[i] - lowest) & (highest - lowest)) + lowest;
                float sum = quotient + zero;
                sum = sum < (float)lowest ? (float)lowest : sum > (float)highest ? (float)highest : sum;
                /* Our own rounding errors take the rest of what a quotient is allowed. */
                is_right &= fabsf(sum - (float)level) <= 0.5f + 0x1p-23f * fabsf(quotient);
            } else {
                is_right &= (cells[2 * codes[i]] <= quotient) & (quotient <= cells[2 * codes[i] + 1]);
            }
        }
        if (is_integer && highest - lowest < 255)
            for (int i = 0; i < size; i++) is_right &= (codes[i] <= highest - lowest) | ((int8_t)codes[i] < 0 && (int8_t)codes[i] >= lowest);
        ends[g] = as_float(flipped(least)), ends[count + g] = as_float(flipped(greatest));
        passes[g] = is_right && fabsf(scales[g]) >= 0x1p-126f && fabsf(scales[g]) <= 0x1p126f && (is_integer ? fabsf(zero) < 0x1p20f : zero == 0);
    }
}

/* Without `cells`, the codes are the integers from `lowest` to `highest`. With them, each code is
 * right for the quotients between its two entries. */
void screen(int source, int64_t count, int size, const void *x, const float *scales, const float *zero_points,
            const uint8_t *codes, int lowest, int highest, const float *cells, float *ends, uint8_t *passes) {
#define AS(source, is_integer) screen_as(source, is_integer, count, size, x, scales, zero_points, codes, lowest, highest, cells, ends, passes)
    if (source == F32) cells ? AS(F32, 0) : AS(F32, 1);
    if (source == BF16) cells ? AS(BF16, 0) : AS(BF16, 1);
    if (source == F16) cells ? AS(F16, 0) : AS(F16, 1);
}

/* Each element lies as many codes below its group's maximum as its pattern says, and has the
 * pattern's sign. */
#define FILL(Code, Signed)                                                              \
    for (int64_t g = 0; g < count; g++) {                                               \
        const Code *restrict pattern = (const Code *)patterns + which[g] * size;        \
        const Code sign = (Code)1 << (8 * sizeof(Code) - 1), top = ((const Code *)maxima)[g]; \
        Code *restrict row = (Code *)x + g * size;                                      \
        for (int i = 0; i < size; i++) {                                                \
            const Signed magnitude = top - (pattern[i] & (sign - 1));                   \
            row[i] = (pattern[i] & sign) | (magnitude > 0 ? magnitude : 0);             \
        }                                                                               \
    }

void fill(int source, int64_t count, int size, const void *maxima, const int64_t *which, const void *patterns, void *x) {
    if (source == F32) FILL(uint32_t, int32_t) else FILL(uint16_t, int16_t)
}
