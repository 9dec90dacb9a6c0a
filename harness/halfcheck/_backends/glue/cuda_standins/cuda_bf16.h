/* Stand-in for machines without a CUDA toolkit: the storage type only. */
#ifndef HC_STANDIN_CUDA_BF16_H
#define HC_STANDIN_CUDA_BF16_H
#include <cuda_runtime.h>
typedef struct {
    unsigned short x;
} __nv_bfloat16_raw;
typedef struct __nv_bfloat16 {
    unsigned short __x;
} __nv_bfloat16, nv_bfloat16;
#endif
