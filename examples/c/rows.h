/* Two converters of whole rows. Build with -mavx2 -mf16c. */
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t whole_vectors(const float *from, uint16_t *to, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128((__m128i *)(to + i), _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
    return i;
}

static inline void floats_to_halves(const float *from, uint16_t *to, size_t count) {
    for (size_t i = whole_vectors(from, to, count); i < count; i++) to[i] = _cvtss_sh(from[i], _MM_FROUND_TO_NEAREST_INT);
}

/* Wrong on purpose. */
static inline void with_hasty_tail(const float *from, uint16_t *to, size_t count) {
    for (size_t i = whole_vectors(from, to, count); i < count; i++) to[i] = _cvtss_sh(from[i], _MM_FROUND_TO_ZERO);
}
