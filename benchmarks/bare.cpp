/* A bare loop over all 2^32 cases of EXPRESSION: no buffer, no oracle, only a checksum. */
#include <cstdint>
#include <cstdio>
#include <cstring>

#include TARGET

int main() {
    uint32_t sum = 0;
#ifdef PAIRS
    for (uint32_t a = 0; a < 0x10000; a++)
        for (uint32_t b = 0; b < 0x10000; b++) sum += (uint16_t)(EXPRESSION);
#else
    for (uint64_t i = 0; i < 1ull << 32; i++) {
        uint32_t bits = (uint32_t)i;
        float x;
        std::memcpy(&x, &bits, sizeof x);
        sum += (uint16_t)(EXPRESSION);
    }
#endif
    std::printf("%u\n", sum);
}
