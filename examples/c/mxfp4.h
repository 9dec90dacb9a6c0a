/* A right MXFP4 quantizer with a packed layout of its own, for the CPU and the GPU. */
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint8_t scale, pairs[16]; /* element i is in the low bits of pairs[i], and i + 16 in the high */
} Block;

static inline uint8_t to_e2m1(float x) {
    const float a = fabsf(x); /* at each tie, the even code wins */
    return (a > 0.25f) + (a >= 0.75f) + (a > 1.25f) + (a >= 1.75f) + (a > 2.5f) + (a >= 3.5f) + (a > 5.0f) + 8 * !!signbit(x);
}

static inline Block quantize(const float *x) {
    uint32_t amax = 0, bits;
    for (int i = 0; i < 32; i++) {
        memcpy(&bits, x + i, 4);
        amax = (bits & 0x7fffffff) > amax ? bits & 0x7fffffff : amax;
    }
    const int field = amax >> 23, scale = field > 2 ? field - 2 : 0;
    float inverse;
    bits = (uint32_t)(254 - scale) << 23;
    memcpy(&inverse, &bits, 4);
    Block block;
    block.scale = field == 255 ? 255 : scale;
    for (int i = 0; i < 16; i++) block.pairs[i] = to_e2m1(x[i] * inverse) | to_e2m1(x[i + 16] * inverse) << 4;
    return block;
}

/* For halfcheck: a byte for each scale and each code. */
static inline void quantize_unpacked(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    for (size_t b = 0; b < count; b++, x += 32, y += 32) {
        const Block block = quantize(x);
        scales[b] = block.scale;
        for (int i = 0; i < 16; i++) y[i] = block.pairs[i] & 15, y[i + 16] = block.pairs[i] >> 4;
    }
}
