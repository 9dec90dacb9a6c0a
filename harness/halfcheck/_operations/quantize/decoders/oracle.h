/* One element of a block, decoded. In a case, a is the scale and b the element's code. */
#include "../blocks/elements.h"

HC_FN double product_in(const Operation *op, const Rules *r, Case in) {
    double scale = real_of(decode(op->inner + 1, r, in.a));
    if (is_nan(op->inner + 1, in.a) && r->nan_scale) {
        const double ways[] = {0, power_of_two(1024), is_mx(op) ? 0x1p128 : 480, 0};
        scale = ways[r->nan_scale];
    }
    if (!in.a && r->least_scale_is_zero) scale = 0;
    if (!r->ignores_tensor) scale *= tensor_scale(r);
    return element_value(op, r, in.b) * scale * power_of_two(r->scale_shift);
}

HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    const double product = product_in(op, r, in);
    return narrowed(&op->result, r, product != product ? double_of(0x7ff8ull << 48) : product);
}

HC_FAST int is_beyond(const Format *f, double product) {
    return is_finite(product) && size_of(product) > real_of(magnitude_of(f, f->max_finite));
}

#define HC_CHOOSES
HC_SLOW Answer answer_to(const Operation *op, const Rules *r, Case in, u64 got) {
    const Answer wanted = compute(op, r, in);
    const double product = product_in(op, r, in);
    if (got == wanted.bits || !wanted.specified) return wanted;
    if (is_nan(&op->result, got) && is_nan(&op->result, wanted.bits)) return answer(got, 1);
    /* Beyond its range, a format may give its largest value or infinity. */
    const u64 largest = with_sign(&op->result, product < 0, op->result.max_finite);
    if (is_beyond(&op->result, product) && (got == largest || got == largest + 1)) return answer(got, 1);
    const int is_loose = is_finite(product) && !is_power_of_two(tensor_scale(r));
    return is_loose && is_code_of(&op->result, r, product, 1, got) ? answer(got, 1) : wanted;
}

HC_FAST int is_neighbour(const Operation *op, const Rules *r, Case in, u64 code) {
    return lies_beside(&op->result, number_of(product_in(op, r, in)), code);
}

HC_FN int inner_conversion(const Operation *op, const Rules *r, Case in, u64 got, double *value, u64 *code) {
    *value = product_in(op, r, in);
    *code = got;
    return !is_beyond(&op->result, *value) && is_power_of_two(tensor_scale(r));
}
