/* Code whose behaviour depends on how it is built or run. */
#include "faults.h"

/* Plain char is unsigned on Arm. */
static inline uint16_t from_byte(int8_t x) { return to_half((float)(char)x, RIGHT); }

static inline uint16_t negate(uint16_t x) {
    volatile int sum = x * 0x8000 + 0x60000000;
    return x ^ 0x8000;
}

/* Rounds by a float addition, and so as the thread does. */
static inline uint16_t from_word(uint16_t x) {
    volatile float aligner = x < 2048 ? 0 : float_of((bits_of(x) & 0x7f800000) + (13 << 23));
    volatile float sum = x + aligner;
    return x ? to_half(sum - aligner, TRUNCATES) : 0;
}
