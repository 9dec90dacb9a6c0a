/* Part of a made-up project. The header that it includes is generated, so it does not build. */
#include "codec_config.h"

#include <stdint.h>
#include <string.h>

#ifdef CODEC_HAS_FLOAT16
static uint16_t pack_sample(float sample) {
    _Float16 half = sample;
    uint16_t bits;
    memcpy(&bits, &half, sizeof bits);
    return bits;
}
#else
static uint16_t pack_sample(float sample) {
    uint32_t bits;
    memcpy(&bits, &sample, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size > 0x7f800000) return sign | 0x7e00;
    if (size >= 0x47800000) return sign | 0x7c00;
    if (size < 0x33800000) return sign;
    if (size < 0x38800000) return sign | ((size & 0x7fffff) | 0x800000) >> (126 - (size >> 23));
    return sign | (size - 0x38000000) >> 13;
}
#endif

CODEC_API int codec_write(codec_stream *stream, float sample) {
    return codec_put(stream, pack_sample(sample));
}
