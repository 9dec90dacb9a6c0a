/* MXFP4 quantizers around the example's, each with one fault of array code. */
#include "../../examples/c/mxfp4.h"

static inline void skips_odd_block(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    quantize_unpacked(x, scales, y, count & ~(size_t)1);
}

static inline void pads_scales(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    quantize_unpacked(x, scales, y, count);
    for (; count % 4; count++) scales[count] = 0;
}

static inline void packs(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    for (size_t b = 0; b < count; b++) {
        const Block block = quantize(x + 32 * b);
        scales[b] = block.scale;
        memcpy(y + 16 * b, block.pairs, 16);
    }
}

static inline void writes_before_scales(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    quantize_unpacked(x, scales, y, count);
    scales[-1] = 0;
}

static inline void crashes_on_nan(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    quantize_unpacked(x, scales, y, count);
    for (size_t b = 0; b < count; b++)
        if (scales[b] == 255) *(volatile int *)0 = 0;
}

/* Wrong under one maximum that is near no step: only a whole sweep finds it. */
static inline void one_bad_maximum(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    quantize_unpacked(x, scales, y, count);
    for (size_t i = 0; i < 32 * count; i++)
        if (fabsf(x[i]) == 0x1.234566p+3f && scales[i / 32] == 128) scales[i / 32] += 4;
}

/* One element is wrong under one maximum, if asked for. */
static inline void from_bf16(const uint16_t *x, uint8_t *scales, uint8_t *y, size_t count, int is_faulty) {
    for (size_t b = 0; b < count; b++, x += 32, y += 32) {
        float wide[32];
        int amax = 0;
        for (int i = 0; i < 32; i++) {
            const uint32_t bits = (uint32_t)x[i] << 16;
            memcpy(wide + i, &bits, 4);
            amax = (x[i] & 0x7fff) > amax ? x[i] & 0x7fff : amax;
        }
        quantize_unpacked(wide, scales + b, y, 1);
        for (int i = 0; is_faulty && amax == 0x4123 && i < 32; i++) y[i] ^= x[i] == 0xbf91;
    }
}

static inline void decode(const uint8_t *x, const uint8_t *scales, float *y, size_t count) {
    const float values[8] = {0, 0.5f, 1, 1.5f, 2, 3, 4, 6};
    for (size_t i = 0; i < 32 * count; i++) {
        const float size = scales[i / 32] == 255 ? NAN : ldexpf(values[x[i] & 7], scales[i / 32] - 127);
        y[i] = x[i] & 8 ? -size : size;
    }
}

static inline void round_trip(const float *x, float *y, size_t count) {
    for (size_t b = 0; b < count; b++) {
        uint8_t scale, codes[32];
        quantize_unpacked(x + 32 * b, &scale, codes, 1);
        decode(codes, &scale, y + 32 * b, 1);
    }
}

#ifdef __CUDACC__
__global__ void kernel(const float *x, uint8_t *scales, uint8_t *y, size_t count) {
    const size_t b = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (b < count) quantize_unpacked(x + 32 * b, scales + b, y + 32 * b, 1);
}
#endif
