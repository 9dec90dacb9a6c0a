/* Portable array code, right and wrong, for test_arrays.py. It is both C and C++. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BOTH __host__ __device__ static inline
#else
#define BOTH static inline
#endif

typedef float floats __attribute__((vector_size(16)));
typedef uint16_t shorts __attribute__((vector_size(8)));
typedef uint32_t words __attribute__((vector_size(16)));

BOTH uint16_t cut(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    return (uint16_t)(bits >> 16 | (x != x) << 6);
}

BOTH uint16_t narrow(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    return x != x ? cut(x) : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

BOTH float widen(uint16_t x) {
    uint32_t bits = (uint32_t)x << 16;
    float y;
    memcpy(&y, &bits, 4);
    return y;
}

BOTH void row(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = narrow(x[i]);
}
BOTH void results_first(uint16_t *y, const float *x, int n) { row(x, y, n); }
BOTH void count_first(int64_t n, float x[], uint16_t y[]) { row(x, y, n); }
BOTH void counts_bytes(const void *x, void *y, size_t n) { row((const float *)x, (uint16_t *)y, n / 4); }
BOTH void eight(const float *x, uint16_t *y) { row(x, y, 8); }
BOTH void subtract(const uint16_t *a, const uint16_t *b, uint16_t *y, int n) {
    for (int i = 0; i < n; i++) y[i] = narrow((float)((double)widen(a[i]) - widen(b[i])));
}
BOTH void subtract_no_const(uint16_t *y, uint16_t *a, uint16_t *b, int n) { subtract(a, b, y, n); }

BOTH void tail_truncates(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = i < n / 8 * 8 ? narrow(x[i]) : cut(x[i]);
}
BOTH void head_truncates(const float *x, uint16_t *y, size_t n) {
    size_t i = 0;
    for (; i < n && (uintptr_t)(x + i) % 32; i++) y[i] = cut(x[i]);
    row(x + i, y + i, n - i);
}
BOTH void all_truncate(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = cut(x[i]);
}
BOTH void skips_tail(const float *x, uint16_t *y, size_t n) { row(x, y, n / 4 * 4); }
BOTH void rounds_count_up(const float *x, uint16_t *y, size_t n) { row(x, y, (n + 3) / 4 * 4); }
BOTH void writes_before(const float *x, uint16_t *y, size_t n) {
    row(x, y, n);
    if (n == 3) y[-1] = 0;
}
BOTH void counts_in_16_bits(const float *x, uint16_t *y, size_t n) { row(x, y, (uint16_t)n); }
BOTH void needs_one(const float *x, uint16_t *y, size_t n) {
    if (!n) *(volatile int *)8 = 1;
    row(x, y, n);
}
BOTH void needs_alignment(const float *x, uint16_t *y, size_t n) {
    if (((uintptr_t)x | (uintptr_t)y) % 16) *(volatile int *)8 = 1;
    row(x, y, n);
}
BOTH void crashes_in_two_ways(const float *x, uint16_t *y, size_t n) {
    if (!n) *(volatile int *)8 = 1;
    needs_alignment(x, y, n);
}
BOTH void nan_spreads(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = i % 4 && x[i - 1] != x[i - 1] ? 0x7fc0 : narrow(x[i]);
}
BOTH void skips_zero_vectors(const float *x, uint16_t *y, size_t n) {
    row(x, y, n);
    for (size_t i = 0; i + 4 <= n; i += 4)
        if (x[i] == 0 && x[i + 1] == 0 && x[i + 2] == 0 && x[i + 3] == 0) memset(y + i, 0, 8);
}
BOTH void threads_leave_a_rest(const float *x, uint16_t *y, size_t n) {
    row(x, y, n < 2048 ? n : n / 8 * 8);
    if (n) row(x + n - 1, y + n - 1, 1);
}
BOTH void index_wraps(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = narrow(x[(uint16_t)i]);
}
BOTH void only_the_tail_rounds(const float *x, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = i < n / 8 * 8 ? cut(x[i]) : narrow(x[i]);
}

/* Two bfloat16 in a word. */
BOTH uint32_t negate_two(uint32_t x) { return x ^ 0x80008000u; }
BOTH uint32_t negate_two_by_adding(uint32_t x) { return x + 0x80008000u; }

#ifndef __CUDACC__
static inline shorts four(floats x) {
    shorts y = {narrow(x[0]), narrow(x[1]), narrow(x[2]), narrow(x[3])};
    return y;
}
static inline shorts four_repeats_two(floats x) {
    shorts y = {narrow(x[0]), narrow(x[1]), narrow(x[0]), narrow(x[1])};
    return y;
}
static inline shorts last_lane_truncates(floats x) {
    shorts y = {narrow(x[0]), narrow(x[1]), narrow(x[2]), cut(x[3])};
    return y;
}
static inline words four_in_words(floats x) {
    words y = {narrow(x[0]), narrow(x[1]), narrow(x[2]), narrow(x[3])};
    return y;
}
static inline uint16_t dithers(float x) {
    static unsigned calls;
    return (calls = calls * 1664525 + 1013904223) >> 31 ? narrow(x) : cut(x);
}
#endif
