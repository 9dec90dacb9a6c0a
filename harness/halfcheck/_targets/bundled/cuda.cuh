/* NVIDIA's conversions and intrinsics. FP6 and FP4 came with CUDA 12.8. */
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#if __has_include(<cuda_fp4.h>)
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#endif

#include "cuda_half.cuh"
#include "mma.cuh"

static inline __nv_bfloat16 brain_of(unsigned short bits) { return __ushort_as_bfloat16(bits); }
static inline float from_raw(__half_raw value) { return __half2float(__half(value)); }
static inline __half2 halves(unsigned bits) { return __half2(half_of(bits), half_of(bits >> 16)); }
static inline __nv_bfloat162 brains(unsigned bits) { return __nv_bfloat162(brain_of(bits), brain_of(bits >> 16)); }
