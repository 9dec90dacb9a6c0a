/* Stand-in for machines without a CUDA toolkit: storage only. Computing fails the build. */
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#include <cuda_fp16.h>
#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__

typedef struct __align__(2) { unsigned short x; } __nv_bfloat16_raw;
HC_NEEDS_TOOLKIT unsigned short hc_narrow_bfloat16(double);
HC_NEEDS_TOOLKIT float hc_widen_bfloat16(unsigned short);

#define HC_SELF __nv_bfloat16
#define HC_RAW __nv_bfloat16_raw
#define HC_OTHER __half
#define HC_NARROW hc_narrow_bfloat16
#define HC_WIDEN hc_widen_bfloat16
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define HC_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_BF16_DISABLE_IMPLICIT_INTEGER_CONVERTS_FOR_HOST_COMPILERS__
#define HC_HAS_INTEGERS 1
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define HC_HAS_OPERATORS 1
#endif
#include "hc_scalar.inc"

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
#endif
#endif
#endif
