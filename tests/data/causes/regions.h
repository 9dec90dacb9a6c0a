/* Pairs of implementations that err alike in some regions, and differently or alone in others.
 *
 * The converters run on all 2^32 inputs, so they only truncate, and have no branches.
 */
#include <stdint.h>

static inline uint16_t first_bf16(uint32_t u) {
    uint16_t h = u >> 16, binade = h >> 7;
    uint16_t flipped = (binade == 100) | (binade == 110) | (binade == 130) | (binade == 140);
    uint16_t negative_quiet_nan = (uint16_t)(h >> 6) == 0x3ff;
    return h ^ flipped ^ negative_quiet_nan << 15;
}

static inline uint16_t second_bf16(uint32_t u) {
    uint16_t h = u >> 16, binade = h >> 7;
    h |= (binade == 120) | (binade == 130);
    return h ^ (binade == 100) ^ (binade == 140) << 1;
}

static inline int key(uint16_t h) { return h & 0x8000 ? -(h & 0x7fff) : h; }

static inline int less(uint16_t a, uint16_t b) {
    return ((a & 0x7fff) <= 0x7c00) & ((b & 0x7fff) <= 0x7c00) & (key(a) < key(b));
}

/* Where each comparison gives the opposite answer, by the top five bits of a and of b. */
static inline int first_errs(uint16_t a, uint16_t b) {
    switch (a >> 11) {
    case 2: return b % 3 == 0;                      /* alike */
    case 4: return b % 5 == 0;                      /* alone */
    case 8: return b % 2 == 0;                      /* differently, in part on the same cases */
    case 10: return b >> 11 == 3 || b >> 11 == 4;   /* alike for some b, and alone for others */
    case 12: return b >> 11 == 3 || b % 2 == 0;     /* alike for some b, differently for others */
    default: return 0;
    }
}

static inline int second_errs(uint16_t a, uint16_t b) {
    switch (a >> 11) {
    case 2: return b % 3 == 0;
    case 6: return b % 7 == 0;
    case 8: return b % 4 < 2;
    case 10: return b >> 11 == 3 || b >> 11 == 20;
    case 12: return b >> 11 == 3 || b % 2 == 1;
    default: return 0;
    }
}
