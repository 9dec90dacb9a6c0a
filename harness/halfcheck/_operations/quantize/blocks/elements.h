/* The values of a block's elements and scale. op->inner holds their formats. */
#include "../scaling.h"

HC_FAST int is_mx(const Operation *op) { return !op->inner[1].fraction_bits; }

HC_FAST double element_value(const Operation *op, const Rules *r, u64 code) {
    const double value = real_of(decode(op->inner, r, code));
    return is_integer(op->inner) ? value / 64 : value;
}
