/* FlashInfer's uint_fastdiv: the magic-number search of Hacker's Delight, chapter 10, and then
 * (mulhi(m, n) + add * n) >> s in 32 bits. */
#include <stdint.h>

typedef struct {
    uint32_t divisor, multiplier, shift, adds;
} Magic;

/* A quotient and its remainder, as the dividend doubles. The quotient wraps, as the header's does. */
typedef struct {
    uint32_t whole, left;
} Ratio;

static inline Ratio doubled(Ratio ratio, uint32_t by, uint32_t low_bit) {
    uint32_t carries = ratio.left + low_bit >= by - ratio.left;
    Ratio next = {2 * ratio.whole + carries, 2 * ratio.left + low_bit - (carries ? by : 0)};
    return next;
}

static inline Magic find_magic(uint32_t d) {
    uint32_t worst = ~((0u - d) % d); /* the largest n that leaves d - 1 */
    Ratio slack = {0x80000000u / worst, 0x80000000u % worst}; /* 2^p / worst */
    Ratio reciprocal = {0x7fffffffu / d, 0x7fffffffu % d};    /* (2^p - 1) / d */
    Magic magic = {d, 0, 0, 0};
    for (;; magic.shift++) {
        uint32_t before = reciprocal.whole;
        slack = doubled(slack, worst, 0);
        reciprocal = doubled(reciprocal, d, 1);
        magic.adds |= before >= 0x80000000u - reciprocal.whole % 2;
        uint32_t excess = d - 1 - reciprocal.left;
        if (magic.shift == 32 || slack.whole > excess || (slack.whole == excess && slack.left)) break;
    }
    magic.multiplier = reciprocal.whole + 1;
    return magic;
}

/* The header shifts by 32, which C++ leaves undefined. This is what each processor makes of it. */
static inline uint32_t shift_right(uint32_t x, uint32_t count) {
#ifdef __CUDA_ARCH__
    return count < 32 ? x >> count : 0;
#else
    return x >> count % 32;
#endif
}

static inline uint32_t divide(uint32_t n, Magic magic) {
    /* Without a branch, compilers vectorise a sweep of all numerators. */
    uint32_t high = (uint32_t)((uint64_t)magic.multiplier * n >> 32), by_one = 0u - (magic.divisor == 1);
    return (shift_right(high + (n & (0 - magic.adds)), magic.shift) & ~by_one) | (n & by_one);
}
