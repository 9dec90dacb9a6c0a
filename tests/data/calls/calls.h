/* A converter, a quantizer and a dot product. Each has the fault that its last argument names. */
#include <fenv.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define IS(name) (!strcmp(fault, name))

static inline float widen(uint16_t code) {
    const uint32_t bits = (uint32_t)code << 16;
    float x;
    return memcpy(&x, &bits, 4), x;
}

static inline uint16_t narrow(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* It is called once the results are there. It returns whether to spoil the first of them. */
static inline int plant(const void *operand, size_t bytes, int *was_called, const char *fault) {
    volatile char *x = (volatile char *)operand;
    if (bytes && IS("overread")) (void)x[bytes];
    if (bytes && IS("underread")) (void)x[-1];
    if (bytes && IS("clobber")) x[0] ^= 1;
    if (IS("mode")) fesetround(FE_TONEAREST);
    if (IS("flags")) feclearexcept(FE_INVALID);
    const int is_first = !*was_called;
    *was_called = 1;
    return is_first && IS("first");
}

static inline size_t done(size_t count, size_t values, size_t width, const char *fault) {
    if (IS("long") && count * values > 150000) return count - count % 2;
    return IS("tail") ? count - count % width : count;
}

static inline void convert(const float *x, uint16_t *y, size_t count, const char *fault) {
    static int was_called;
    for (size_t i = 0, n = done(count, 1, 8, fault); i < n; i++) y[i] = narrow(x[i]);
    if (plant(x, 4 * count, &was_called, fault)) y[0] = 0;
}

static inline void quantize(const float *x, uint8_t *scales, int8_t *y, size_t count, const char *fault) {
    static int was_called;
    for (size_t i = 0, n = done(count, 32, 4, fault); i < n; i++) {
        float most = 0;
        for (int k = 0; k < 32; k++) most = fmaxf(most, fabsf(x[32 * i + k]));
        const int power = most < 0x1p-127f ? -127 : isinf(most) ? 127 : ilogbf(most);
        scales[i] = power + 127;
        for (int k = 0; k < 32; k++) y[32 * i + k] = (int)fmax(-127, fmin(127, rint(ldexp(x[32 * i + k], 6 - power))));
    }
    if (plant(x, 128 * count, &was_called, fault)) memset(y, 7, 32);
}

static inline float dot(const uint16_t *a, const uint16_t *b, int length, const char *fault) {
    static int was_called;
    double sum = 0;
    for (size_t i = 0, n = done(length, 1, 8, fault); i < n; i++) sum += (double)widen(a[i]) * widen(b[i]);
    return plant(a, 2 * length, &was_called, fault) ? 7 : sum;
}

/* The last vector overlaps the one before. */
static inline void add_overlapping(const uint16_t *a, const uint16_t *b, uint16_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = narrow(widen(a[i]) + widen(b[i]));
    for (size_t i = n - 8; n > 8 && n % 8 && i < n; i++) y[i] = narrow(widen(a[i]) + widen(b[i]));
}

static inline uint16_t remembers(float x) {
    static float last = 1;
    static uint16_t result = 0x3f80;
    return x == last ? result : (result = narrow(last = x));
}

/* It fills its table only when its twin is called. */
static float table[1 << 16];
static inline float fills(uint16_t code) { return table[code] = widen(code); }
static inline float forgets(uint16_t code) {
    static int is_filled;
    const float found = table[code];
    for (int i = 0; !is_filled && i < 1 << 16; i++) fills(i);
    return is_filled = 1, found;
}

/* It returns early on NaN, and then does not restore the mode. */
static inline uint16_t leaks_on_nan(float x) {
    const int mode = fegetround();
    fesetround(FE_DOWNWARD);
    if (x != x) return 0x7fc0;
    return fesetround(mode), narrow(x);
}

static inline uint16_t keeps_state(float x) {
    fenv_t state;
    feholdexcept(&state), fesetround(FE_DOWNWARD), feupdateenv(&state);
    return narrow(x);
}

static inline void by_short(const float *x, uint16_t *y, int16_t n) { convert(x, y, n, ""); }
static inline void by_byte(const float *x, uint16_t *y, uint8_t n) { convert(x, y, n, ""); }
static inline void blocks_by_byte(const float *x, uint8_t *scales, int8_t *y, uint8_t n) { quantize(x, scales, y, n, ""); }
/* Its parameter holds any count, and its own variable does not. */
static inline void cuts_count(const float *x, uint16_t *y, size_t n) { convert(x, y, (uint16_t)n, ""); }

static inline float nan_for_infinity(const uint16_t *a, const uint16_t *b, int n) {
    const float sum = dot(a, b, n, "");
    return isinf(sum) ? NAN : sum;
}

#ifdef __cplusplus
template <int length> float of_fixed_length(const uint16_t *a, const uint16_t *b) { return dot(a, b, length, "tail"); }
#endif
