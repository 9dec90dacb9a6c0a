/* FastDeploy's float16. On the host, without F16C, it converts with masks in place of branches
 * and with a float multiplication for subnormals, and never rounds. All else goes through float. */
#include "common.h"

#if defined(__CUDA_ARCH__)
#include "cuda_half.cuh"

static inline uint16_t narrow(float value) { return raw(__float2half(value)); }
static inline float widen(uint16_t code) { return __half2float(half_of(code)); }

#elif defined(WITH_F16C)
#include <immintrin.h>

static inline uint16_t narrow(float value) { return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT); }
static inline float widen(uint16_t code) { return _cvtsh_ss(code); }

#else
enum { SMALLEST_NORMAL = 0x38800000, LARGEST_FINITE = 0x477fe000, FLOAT_INFINITY = 0x7f800000 };
enum { NORMAL_BIAS = (127 - 15) << 10, SPECIAL_BIAS = (255 - 31) << 10 };

static inline uint32_t blend(int condition, uint32_t yes, uint32_t no) {
    uint32_t mask = 0u - (uint32_t)condition;
    return (yes & mask) | (no & ~mask);
}

static inline uint16_t narrow(float value) {
    uint32_t bits = float_bits(value), magnitude = bits & 0x7fffffff;
    int tiny = magnitude < SMALLEST_NORMAL;
    uint32_t subnormal = (uint32_t)(int32_t)(bits_float(blend(tiny, magnitude, 0)) * 16777216.0f);
    uint32_t special = blend(magnitude > FLOAT_INFINITY, (magnitude >> 13) - SPECIAL_BIAS, 0x7c00);
    special |= (magnitude > FLOAT_INFINITY) & (special == 0x7c00);
    uint32_t code = blend(magnitude > LARGEST_FINITE, special, (magnitude >> 13) - NORMAL_BIAS);
    return (uint16_t)(blend(tiny, subnormal, code) | (bits >> 16 & 0x8000));
}

static inline float widen(uint16_t code) {
    uint32_t magnitude = code & 0x7fffu;
    uint32_t normal = (magnitude + blend(magnitude >= 0x7c00, SPECIAL_BIAS, NORMAL_BIAS)) << 13;
    uint32_t subnormal = float_bits((float)(int32_t)magnitude * (1.0f / 16777216.0f));
    return bits_float(blend(magnitude < 0x400, subnormal, normal) | (uint32_t)(code & 0x8000) << 16);
}
#endif

/* The device branch uses an intrinsic where there is one; its != is __hne, false for a NaN. */
#if defined(__CUDA_ARCH__)
#define ARITHMETIC(a, symbol, intrinsic, b) raw(intrinsic(half_of(a), half_of(b)))
#define COMPARE(a, symbol, intrinsic, b) intrinsic(half_of(a), half_of(b))
#define NEGATE(x) raw(__hneg(half_of(x)))
#else
#define ARITHMETIC(a, symbol, intrinsic, b) narrow(widen(a) symbol widen(b))
#define COMPARE(a, symbol, intrinsic, b) (widen(a) symbol widen(b))
#define NEGATE(x) ((x) ^ 0x8000)
#endif

static inline uint16_t absolute(uint16_t code) { return narrow(bits_float(float_bits(widen(code)) & 0x7fffffff)); }
