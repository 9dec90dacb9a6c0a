#include "../examples/c/mxfp4.h"

static inline void quantize_bf16(const uint16_t *x, uint8_t *scales, uint8_t *y, size_t count) {
    for (size_t b = 0; b < count; b++) {
        float wide[32];
        for (int i = 0; i < 32; i++) {
            const uint32_t bits = (uint32_t)x[32 * b + i] << 16;
            memcpy(wide + i, &bits, 4);
        }
        quantize_unpacked(wide, scales + b, y + 32 * b, 1);
    }
}
