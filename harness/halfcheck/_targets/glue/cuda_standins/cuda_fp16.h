/* Stand-in for machines without a CUDA toolkit. Whatever compiles against it gives the bits that
 * CUDA 13 gives on the host. */
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#ifdef __CUDACC_RTC__
#error "half precision on a GPU needs CUDA's own cuda_fp16.h"
#endif
#include <cuda_runtime_api.h>
#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

/* Fails the build where it is called. Unlike a deleted function, it leaves type traits true. */
#define HC_NEEDS_TOOLKIT __attribute__((__error__("this needs the headers of a CUDA toolkit")))

typedef struct __align__(2) { unsigned short x; } __half_raw;
typedef struct __align__(4) { unsigned short x, y; } __half2_raw;
struct __nv_bfloat16;

/* A double holds every float, and every integer that doesn't overflow, so this rounds once. */
inline unsigned short hc_narrow_half(double hc_a) {
    unsigned long long hc_bits;
    __builtin_memcpy(&hc_bits, &hc_a, 8);
    const unsigned long long hc_size = hc_bits << 1 >> 1, hc_unit = 1ull << 52;
    if (hc_size > 0x7ff * hc_unit) return 0x7fff;
    const int hc_power = int(hc_size >> 52) - 1023;
    const int hc_drop = hc_power >= -14 ? 42 : hc_power < -26 ? 54 : 28 - hc_power;
    unsigned long long hc_code = hc_power >= -14 ? hc_size - 1008 * hc_unit : hc_size % hc_unit + hc_unit;
    hc_code = (hc_code + (1ull << (hc_drop - 1)) - 1 + (hc_code >> hc_drop & 1)) >> hc_drop;
    return (hc_bits >> 48 & 0x8000) | (hc_code < 0x7c00 ? hc_code : 0x7c00);
}

inline float hc_widen_half(unsigned short hc_a) {
    const unsigned hc_size = hc_a & 0x7fff;
    unsigned hc_bits = (hc_size << 13) + ((hc_size < 0x7c00 ? 112u : 224u) << 23);
    float hc_wide = hc_size / 16777216.0f;
    if (hc_size < 0x400) __builtin_memcpy(&hc_bits, &hc_wide, 4);
    hc_bits = hc_size > 0x7c00 ? 0x7fffffff : hc_bits | (hc_a & 0x8000u) << 16;
    __builtin_memcpy(&hc_wide, &hc_bits, 4);
    return hc_wide;
}

/* A NaN gives 0, or just the top bit of a 64-bit integer. */
template <class hc_Int> hc_Int hc_saturate(float hc_a) {
    const hc_Int hc_top = hc_Int(1ull << (8 * sizeof(hc_Int) - 1));
    const hc_Int hc_least = hc_top < 0 ? hc_top : 0, hc_most = ~hc_least;
    unsigned hc_bits;
    __builtin_memcpy(&hc_bits, &hc_a, 4);
    if (hc_bits << 1 > 0xff000000) return sizeof(hc_Int) == 8 ? hc_top : 0;
    return hc_a >= float(hc_most) ? hc_most : hc_a <= float(hc_least) ? hc_least : hc_Int(hc_a);
}

#define HC_SELF __half
#define HC_RAW __half_raw
#define HC_OTHER __nv_bfloat16
#define HC_NARROW hc_narrow_half
#define HC_WIDEN hc_widen_half
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define HC_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_FP16_DISABLE_IMPLICIT_INTEGER_CONVERTS_FOR_HOST_COMPILERS__
#define HC_HAS_INTEGERS 1
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define HC_HAS_OPERATORS 1
#endif
#include "hc_scalar.inc"

/* Storage only. Nothing converts it to a number, so arithmetic on it doesn't compile. */
struct __align__(4) __half2 {
    __half x, y;
    __half2() = default;
    constexpr __half2(const __half &hc_a, const __half &hc_b) : x(hc_a), y(hc_b) {}
    __half2(const __half2 &hc_a) : x(hc_a.x), y(hc_a.y) {} /* not trivially copyable in CUDA */
    __half2(const __half2_raw &hc_a) : x(__half_raw{hc_a.x}), y(__half_raw{hc_a.y}) {}
    __half2 &operator=(const __half2 &hc_a) { return x = hc_a.x, y = hc_a.y, *this; }
    operator __half2_raw() const { return {__half_raw(x).x, __half_raw(y).x}; }
};

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
#endif

inline unsigned short __half_as_ushort(__half hc_a) { return __half_raw(hc_a).x; }
inline __half __ushort_as_half(unsigned short hc_a) { return __half_raw{hc_a}; }
inline __half __double2half(double hc_a) { return __half_raw{hc_narrow_half(hc_a)}; }
inline __half __float2half(float hc_a) { return __half_raw{hc_narrow_half(hc_a)}; }
inline __half __float2half_rn(float hc_a) { return __half_raw{hc_narrow_half(hc_a)}; }
inline float __half2float(__half hc_a) { return hc_widen_half(__half_raw(hc_a).x); }
#endif
#endif
