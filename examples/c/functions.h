/* Functions of a half, worked out in float as most libraries do. my_tanh and my_softplus have
 * the overflow that such code often has. */
#include <math.h>
#include <stdint.h>

static inline float widen(uint16_t h) {
    const int exponent = h >> 10 & 31, fraction = h & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                      : ldexpf(fraction, -24);
    return h >> 15 ? -size : size;
}

static inline uint16_t narrow(float x) {
    const uint16_t sign = signbit(x) ? 0x8000 : 0;
    if (isnan(x)) return sign | 0x7e00;
    if (fabsf(x) >= 65520) return sign | 0x7c00;
    const int exponent = fabsf(x) < 0x1p-14f ? -14 : ilogbf(x);
    return sign | (uint16_t)(((exponent + 14) << 10) + (int)rintf(ldexpf(fabsf(x), 10 - exponent)));
}

#define my_exp expf
#define my_exp2 exp2f
#define my_expm1 expm1f
#define my_log logf
#define my_log2 log2f
#define my_log10 log10f
#define my_log1p log1pf
#define my_sin sinf
#define my_cos cosf
#define my_tan tanf
#define my_erf erff
static inline float my_exp10(float x) { return powf(10, x); }
static inline float my_rcp(float x) { return 1 / x; }
static inline float my_rsqrt(float x) { return 1 / sqrtf(x); }
static inline float my_tanh(float x) { return expm1f(2 * x) / (expm1f(2 * x) + 2); }
static inline float my_sigmoid(float x) { return 1 / (1 + expf(-x)); }
static inline float my_softplus(float x) { return log1pf(expf(x)); }
static inline float my_silu(float x) { return x < -100 ? -0.0f : x * my_sigmoid(x); }
static inline float my_gelu(float x) { return x < -100 ? -0.0f : x * erfcf(-x * 0.70710678f) / 2; }
static inline float my_gelu_tanh(float x) {
    return x < -100 ? -0.0f : x * my_sigmoid(1.59576912f * (x + 0.044715f * x * x * x));
}
