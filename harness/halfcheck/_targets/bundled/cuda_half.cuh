/* CUDA's __half, to and from its bits. */
#include <cuda_fp16.h>

static inline __half half_of(unsigned short bits) { return __ushort_as_half(bits); }
static inline unsigned short raw(__half value) { return __half_as_ushort(value); }
