/* Dot products on the tensor cores. Each thread of a warp brings its own row, and all call at once.
 *
 * One instruction multiplies 16 rows by 8 columns. Eight threads' a become the first 8 rows and
 * their b the columns, so their results lie on the diagonal.
 */
#include <stdint.h>

#define MMA(name, shape_and_types)                                                                     \
    struct name {                                                                                      \
        static __device__ void step(float &even, float &odd, const uint32_t *a, const uint32_t *b) {   \
            float unused[2] = {};                                                                      \
            asm volatile("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%6,%5,%6}, {%7,%8}, {%0,%1,%2,%3};" \
                         : "+f"(even), "+f"(odd), "+f"(unused[0]), "+f"(unused[1])                     \
                         : "r"(a[0]), "r"(a[1]), "r"(0), "r"(b[0]), "r"(b[1]));                        \
        }                                                                                              \
    }

#if __CUDA_ARCH__ >= 800
MMA(OfHalves, "m16n8k16.row.col.f32.f16.f16.f32");
MMA(OfBrains, "m16n8k16.row.col.f32.bf16.bf16.f32");

struct InHalves {
    static __device__ void step(uint16_t &even, uint16_t &odd, const uint32_t *a, const uint32_t *b) {
        uint32_t sums = even | (uint32_t)odd << 16, unused = 0;
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%4,%3,%4}, {%5,%6}, {%0,%1};"
                     : "+r"(sums), "+r"(unused)
                     : "r"(a[0]), "r"(a[1]), "r"(0), "r"(b[0]), "r"(b[1]));
        even = sums, odd = sums >> 16;
    }
};
#endif
#if __CUDA_ARCH__ >= 890
MMA(OfE4m3, "m16n8k32.row.col.f32.e4m3.e4m3.f32");
MMA(OfE5m2, "m16n8k32.row.col.f32.e5m2.e5m2.f32");
#endif

/* The values that fill one register, with zeros past the end of the row. */
template <class Code> __device__ uint32_t mma_register(const Code *row, int first, int length) {
    uint32_t word = 0;
    for (int i = 0; i < 4 / (int)sizeof(Code) && first + i < length; i++) word |= (uint32_t)row[first + i] << 8 * sizeof(Code) * i;
    return word;
}

template <class Instruction, class Code, class Sum> __device__ Sum mma_dot(const Code *a, const Code *b, Sum c, int length) {
    const int lane = threadIdx.x % 32, group = lane / 4, each = 4 / sizeof(Code);
    Sum result = c;
    for (int first = 0; first < 32; first += 8) {
        const Code *row = (const Code *)__shfl_sync(~0u, (unsigned long long)a, first + group);
        const Code *column = (const Code *)__shfl_sync(~0u, (unsigned long long)b, first + group);
        Sum even = __shfl_sync(~0u, c, first + group), odd = even;
        for (int k = 0; k < length; k += 8 * each) {
            const int low = k + lane % 4 * each, high = low + 4 * each;
            const uint32_t as[] = {mma_register(row, low, length), mma_register(row, high, length)};
            const uint32_t bs[] = {mma_register(column, low, length), mma_register(column, high, length)};
            Instruction::step(even, odd, as, bs);
        }
        const Sum diagonal = __shfl_sync(~0u, group % 2 ? odd : even, lane % 8 * 4 + lane % 8 / 2);
        if (lane / 8 == first / 8) result = diagonal;
    }
    return result;
}
