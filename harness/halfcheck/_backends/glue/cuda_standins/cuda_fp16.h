/* Stand-in for machines without a CUDA toolkit: the storage type, and its two conversions. */
#ifndef HC_STANDIN_CUDA_FP16_H
#define HC_STANDIN_CUDA_FP16_H
#include <cuda_runtime.h>

typedef struct {
    unsigned short x;
} __half_raw;

#ifdef __cplusplus
struct __half {
    unsigned short __x;
    __half() = default;
    __half(const __half_raw &raw) : __x(raw.x) {}
    __half(float value) {
        unsigned bits;
        __builtin_memcpy(&bits, &value, 4);
        unsigned magnitude = bits & 0x7fffffff, binade = magnitude >> 23;
        unsigned dropped = binade >= 113 ? 13 : binade < 101 ? 25 : 126 - binade;
        unsigned wide = binade >= 113 ? magnitude - (112u << 23) : (magnitude & 0x7fffff) | 0x800000;
        unsigned code = (wide + (1u << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
        __x = magnitude > 0x7f800000 ? 0x7fff : (bits >> 16 & 0x8000) | (code < 0x7c00 ? code : 0x7c00);
    }
    operator __half_raw() const { return __half_raw{__x}; }
    operator float() const {
        unsigned magnitude = __x & 0x7fffu;
        unsigned bits = magnitude > 0x7c00 ? 0x7fffffff : (magnitude << 13) + ((magnitude < 0x7c00 ? 112u : 224u) << 23);
        float value = magnitude / 16777216.0f;
        if (magnitude >= 0x400) __builtin_memcpy(&value, &bits, 4);
        return __x & 0x8000 && magnitude <= 0x7c00 ? -value : value;
    }
};
struct __half2 {
    __half x, y;
};
typedef __half half;
typedef __half2 half2;

inline __half __float2half(float value) { return __half(value); }
inline __half __float2half_rn(float value) { return __half(value); }
inline float __half2float(__half value) { return value; }
inline unsigned short __half_as_ushort(__half value) { return value.__x; }
inline __half __ushort_as_half(unsigned short bits) { return __half_raw{bits}; }
#endif
#endif
