HC_SLOW Answer compute(const Operation *op, const Rules *r, Case in) {
    u64 count = r->wraps ? in.b % op->result.bits : in.b;
    return answer(count < (u64)op->result.bits ? in.a >> count : 0, 1);
}
