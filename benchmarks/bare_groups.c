/* Quantizes 2^32 floats in groups of 128, and only adds up some of the results. */
#include <stdio.h>

#include "../examples/c/int8.h"

enum { SIZE = 128, COUNT = 2048 };
static float x[COUNT * SIZE], scales[COUNT];
static int8_t y[COUNT * SIZE];

/* As in an audit, the size is not known while it is compiled. */
__attribute__((noinline)) static void call(int size) { quantize(x, scales, y, COUNT, size, FLT_MIN); }

int main(void) {
    volatile int size = SIZE;
    uint32_t state = 1, total = 0;
    for (int i = 0; i < COUNT * SIZE; i++) x[i] = (float)(int32_t)(state = state * 1664525 + 1013904223);
    for (int round = 0; round < (1ll << 32) / (COUNT * SIZE); round++) call(size), total += y[round];
    printf("%u\n", total);
}
