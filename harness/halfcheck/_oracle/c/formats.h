/* What can be told from a format and a bit pattern alone. */
#ifndef HC_FORMATS_H
#define HC_FORMATS_H

#include "base.h"

HC_FAST Answer answer(u64 bits, int specified) {
    Answer result = {bits, specified, 0};
    return result;
}

HC_FAST int is_integer(const Format *f) { return f->specials == SPECIALS_INTEGER; }
HC_FAST int has_sign(const Format *f, u64 code) { return f->is_signed && (code & f->sign_bit); }
HC_FAST u64 integer_magnitude(const Format *f, u64 code) { return (has_sign(f, code) ? 0 - code : code) & low_bits(f->bits); }

HC_FAST u64 quiet_bit(const Format *f) {
    return f->specials == SPECIALS_IEEE ? 1ull << (f->fraction_bits - 1) : 0;
}

HC_FAST int is_nan(const Format *f, u64 code) {
    if (is_integer(f) || code > low_bits(f->bits)) return 0;
    if (f->specials == SPECIALS_FNUZ) return code == f->sign_bit;
    return (code & ~f->sign_bit) > f->max_finite + (f->specials == SPECIALS_IEEE);
}

HC_FAST int is_signalling(const Format *f, u64 code) {
    return is_nan(f, code) && f->specials == SPECIALS_IEEE && !(code & quiet_bit(f));
}

#endif
