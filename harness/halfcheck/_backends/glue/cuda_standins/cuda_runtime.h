/* Stand-in for machines without a CUDA toolkit: just the qualifiers. */
#ifndef HC_STANDIN_CUDA_RUNTIME_H
#define HC_STANDIN_CUDA_RUNTIME_H
#include <stddef.h>
#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))
#endif
