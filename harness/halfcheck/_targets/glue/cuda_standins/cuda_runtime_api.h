/* Stand-in for machines without a CUDA toolkit: the version and the qualifiers. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__
#include <limits.h>
#include <stddef.h>
#define CUDART_VERSION 13000
#define __CUDART_API_VERSION CUDART_VERSION
#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__
#define __launch_bounds__(...)
#define __forceinline__ __inline__ __attribute__((__always_inline__))
#define __align__(n) __attribute__((__aligned__(n)))
#endif
