/* Quantizes `count` groups of `size` floats to int8, each with a scale of at least `least`. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

static inline void quantize(const float *x, float *scales, int8_t *y, size_t count, int size, float least) {
    for (size_t g = 0; g < count; g++, x += size, y += size) {
        float amax = 0;
        for (int i = 0; i < size; i++) amax = fabsf(x[i]) > amax ? fabsf(x[i]) : amax;
        scales[g] = amax / 127 > least ? amax / 127 : least;
        for (int i = 0; i < size; i++) y[i] = (int8_t)lrintf(x[i] / scales[g]);
    }
}
