/* What bears on a case's exception flags. floats/flags.py is the same, from the reference. */

HC_FAST u32 marks_of_operand(const Format *f, u64 code) {
    if (is_integer(f) || ((code & ~f->sign_bit) <= f->max_finite && f->specials != SPECIALS_FNUZ)) return 0;
    if (!is_nan(f, code)) return (code & ~f->sign_bit) > f->max_finite ? MARK_INFINITY : 0;
    return f->specials == SPECIALS_IEEE && !(code & quiet_bit(f)) ? MARK_SIGNALLING_NAN : MARK_QUIET_NAN;
}

/* What lies below a unit of 2^unit, at the top of a word. */
HC_FAST u64 dropped_bits(Number x, int unit) {
    const int dropped = 63 - (x.exponent - unit);
    return dropped <= 0 ? 0 : dropped <= 64 ? x.significand << (64 - dropped) : 1;
}

HC_FAST u32 marks_of_integer(const Format *f, const Rules *r, Number x) {
    if (x.kind == IS_ZERO) return 0;
    if (x.kind != IS_FINITE || x.exponent > 63) return FLAG_INVALID;
    const u64 most = !f->is_signed ? (x.negative ? 0 : low_bits(f->bits)) : f->sign_bit - !x.negative;
    if (round_to_units(x, 0, r->rounding, 0) > most) return FLAG_INVALID;
    return dropped_bits(x, 0) ? MARK_FRACTION : 0;
}

HC_FAST u32 marks_of_finite(const Format *f, const Rules *r, Number x) {
    const int least = f->subnormals - f->bias, is_tiny = x.exponent < least;
    if (is_tiny && !f->subnormals) return FLAG_UNDERFLOW | FLAG_INEXACT;
    const int exponent = is_tiny ? least : x.exponent, unit = exponent - f->fraction_bits;
    const u64 hidden = 1ull << f->fraction_bits, rest = dropped_bits(x, unit);
    const u64 below = (u64)(exponent + f->bias - 1) << f->fraction_bits, whole = round_to_units(x, unit, ROUNDING_TOWARD_ZERO, 0);
    if (exponent > 1024 || below + whole > f->max_finite) return FLAG_OVERFLOW | FLAG_INEXACT;
    const u64 magnitude = below + whole + (rest > rounds_away_above(r->rounding, x.negative, (below + whole) & 1));
    if (magnitude > f->max_finite) return FLAG_OVERFLOW | FLAG_INEXACT | MARK_CARRIES;
    const u32 inexact = !rest ? 0 : rest >> 63 ? FLAG_INEXACT : FLAG_INEXACT | MARK_STICKY;
    if (!is_tiny) return inexact;
    const int stays_tiny = x.exponent + (round_to_units(x, x.exponent - f->fraction_bits, r->rounding, 0) == 2 * hidden) < least;
    const int flush = r->flush_results;
    if (flush == FLUSH_EXACT || (flush == FLUSH_UNBOUNDED && stays_tiny) || (flush == FLUSH_ROUNDED && magnitude < hidden))
        return FLAG_UNDERFLOW | FLAG_INEXACT | MARK_FLUSHED;
    if (!rest) return MARK_TINY_EXACT;
    return inexact | (stays_tiny ? FLAG_UNDERFLOW : MARK_TINY_BEFORE) | (magnitude == hidden ? MARK_BECOMES_NORMAL : 0);
}

HC_FAST u32 marks_of(const Operation *op, const Rules *r, int kind, int arity, Case in) {
    u32 marks = marks_of_operand(op->inputs, in.a);
    if (arity > 1) marks |= marks_of_operand(op->inputs, in.b);
    const u32 of_factors = marks;
    if (arity > 2) marks |= marks_of_operand(op->inputs, in.c);
    const u32 nans = MARK_QUIET_NAN | MARK_SIGNALLING_NAN;
    const Number x = kind == OP_CONVERT ? decode(op->inputs, r, in.a) : exact(op, r, in);
    if (is_integer(&op->result)) return marks | marks_of_integer(&op->result, r, x);
    if (kind == OP_DIV && !(marks & nans) && decode(op->inputs, r, in.b).kind == IS_ZERO)
        marks |= MARK_ZERO_DIVISOR | (x.kind == IS_INFINITE && !(marks & MARK_INFINITY) ? FLAG_DIVIDE_BY_ZERO : 0);
    if (x.kind == IS_FINITE) return marks | marks_of_finite(&op->result, r, x);
    if (x.kind == IS_INFINITE) return marks | (op->result.specials == SPECIALS_IEEE ? 0 : MARK_MAY_BE_INVALID);
    if (x.kind == IS_ZERO) return marks;
    if (marks & MARK_SIGNALLING_NAN || !(marks & nans)) return marks | FLAG_INVALID;
    const int is_invalid_product = kind == OP_MULADD && !(of_factors & nans)
        && is_a_nan(product(r, decode(op->inputs, r, in.a), decode(op->inputs, r, in.b)));
    return marks | (is_invalid_product ? FLAG_INVALID | MARK_MAY_BE_INVALID : 0);
}

void mark_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, u32 *restrict marks) {
    const Operation own = *op; /* copies, which no store can change */
    const Rules r = *rules;
    if (own.kind == OP_NEG || own.kind == OP_ABS)
        for (u64 i = 0; i < count; i++) marks[i] = marks_of_operand(own.inputs, cases[i]);
    else if (own.kind == OP_CONVERT) {
        /* Far below the result's last place, it only matters whether any bit is set. */
        const int far = own.inputs->fraction_bits - own.result.fraction_bits - 3;
        const u64 sticky = own.inputs->bits >= 32 && far > 0 && own.inputs->bias >= own.result.bias ? low_bits(far) : 0;
        u32 found = 0;
        for (u64 i = 0, before = 0; i < count; i++) {
            const u64 code = cases[i] & sticky ? cases[i] | sticky : cases[i];
            if (!i || code != before) found = marks_of(&own, &r, OP_CONVERT, 1, (Case){code, 0, 0});
            marks[i] = found, before = code;
        }
    }
    else
        for (u64 i = 0; i < count; i++) marks[i] = marks_of(op, rules, own.kind, own.arity, case_at(op, cases, count, i));
}
