/* A plain software converter from float32 to any narrow format, to have one for each. */
#include <stdint.h>
#include <string.h>

enum { IEEE, FN, FNUZ, NONE };

static inline uint16_t narrow_to(float x, int exponent_bits, int fraction_bits, int bias, int specials) {
    uint32_t bits, sign_bit = 1u << (exponent_bits + fraction_bits);
    memcpy(&bits, &x, sizeof bits);
    uint32_t sign = bits >> 31 ? sign_bit : 0, magnitude = bits & 0x7fffffff;
    uint32_t beyond = specials == IEEE ? sign_bit - (1u << fraction_bits) : sign_bit - (specials != FNUZ);
    if (magnitude > 0x7f800000) return (uint16_t)(specials == FNUZ ? sign_bit : sign_bit - 1);
    int field = (int)(magnitude >> 23), binade = (field ? field : 1) - 128 + bias;
    int dropped = 23 - fraction_bits - (binade < 0 ? binade : 0);
    if (dropped > 25) return (uint16_t)(specials == FNUZ ? 0 : sign);
    uint32_t significand = (magnitude & 0x7fffff) | (field ? 0x800000 : 0);
    uint32_t code = (significand + (1u << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    code += (uint32_t)(binade < 0 ? 0 : binade) << fraction_bits;
    if (code > beyond) code = beyond;
    return (uint16_t)(specials == FNUZ && !code ? 0 : sign | code);
}
