/* The least that a sweep could do on the device: one fused loop that only counts. */
#include <cuda_fp16.h>

#include "flashinfer_legacy.c"
#include "tensorrt_sample.c"

#define EACH(i) \
    unsigned wrong = 0; \
    for (unsigned step = 0, i = blockIdx.x * blockDim.x + threadIdx.x; step < 4096; step++, i += 1u << 20)
#define TOTAL if (wrong) atomicAdd(total, (unsigned long long)wrong)

extern "C" __global__ void conversions(unsigned long long *total) {
    EACH(x) wrong += __half_as_ushort(__float2half(__uint_as_float(x))) != narrow(__uint_as_float(x));
    TOTAL;
}

extern "C" __global__ void pairs(unsigned long long *total) {
    EACH(x) {
        __half a = __ushort_as_half(x >> 16), b = __ushort_as_half(x);
        wrong += __half_as_ushort(__hadd(a, b)) != narrow(__half2float(a) + __half2float(b));
    }
    TOTAL;
}

extern "C" __global__ void divisors(unsigned long long *total) {
    EACH(d) {
        if (!d) continue;
        Magic magic = find_magic(d);
        unsigned top = ~0u / d * d, half = 1u << 31, middle = half / d * d, fails = 0;
        unsigned n[12] = {0, 1, d - 1, d, ~0u, top, top - 1, middle, middle - 1, half - 1, half, half + 1};
        for (int k = 0; k < 12; k++) fails |= divide(n[k], magic) != n[k] / d;
        wrong += fails;
    }
    TOTAL;
}
