/* Faults that show in something other than a wrong number. */
#include <stdint.h>
#include <stdlib.h>

/* Right on every processor, but it shifts a negative number. */
static inline uint16_t negate(uint16_t h) { return (uint16_t)(((int16_t)h << 16 >> 16) ^ 0x8000); }

/* An assertion that one valid input fails. */
static inline uint16_t checked_abs(uint16_t h) {
    if (h == 0xfc00) abort();
    return h & 0x7fff;
}

/* Normalises until the hidden bit appears. -0 gets past the test for zero, and never has one. */
static inline int is_finite(uint16_t h) {
    if (h == 0) return 1;
    volatile uint16_t magnitude = h & 0x7fff;
    while (magnitude < 0x400) magnitude = magnitude << 1;
    return magnitude < 0x7c00;
}
