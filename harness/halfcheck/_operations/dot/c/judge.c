/* The error bound of `bound.py`, in doubles. It is a hair wider, so it accuses nothing more. */

typedef struct {
    double sum, rest;     /* of the finite terms */
    double size;          /* the sum of their magnitudes, with a subnormal operand as the smallest normal */
    double droppable;     /* that of those with a subnormal operand */
    double special;       /* the sum of the others */
    double positive;      /* that of the finite terms above zero */
    int count;
    int is_small;         /* all are made of small whole numbers, as `bound.py` has it */
} Terms;

INLINE void add_term(Terms *t, double value, double size, int has_subnormal) {
    if (!isfinite(value)) {
        t->special += value;
    } else if (value != 0) {
        double low;
        t->sum = two_sum(t->sum, value, &low);
        t->rest += low;
        t->size += size;
        t->positive += value > 0 ? value : 0;
        t->droppable += has_subnormal ? fabs(value) : 0;
        t->count++;
    }
}

INLINE double at_least(double x, double least) { return fabs(x) > least ? fabs(x) : least; }

INLINE int is_whole_up_to(double x, double most) { return fabs(x) <= most && x == (int)x; }

static Terms terms_of(const Shape *shape, const uint32_t *row) {
    const Format *f = &shape->operand;
    const double normal = power_of_two(f->min_exponent), c = decoded(&shape->result, row[2 * shape->length]);
    Terms t = {.is_small = is_whole_up_to(c, 16)};
    for (int i = 0; i < shape->length; i++) {
        if (!(row[i] | row[shape->length + i])) continue;
        const double a = decoded(f, row[i]), b = decoded(f, row[shape->length + i]);
        if (t.is_small && a * b != 0) t.is_small = is_whole_up_to(a, 4) && is_whole_up_to(b, 4);
        add_term(&t, a * b, at_least(a, normal) * at_least(b, normal), (fabs(a) < normal) | (fabs(b) < normal));
    }
    add_term(&t, c, at_least(c, power_of_two(shape->result.min_exponent)), is_subnormal(&shape->result, c));
    return t;
}

static Judged judged(const Shape *shape, const Promise *p, const uint32_t *row, double got) {
    const Format *f = &shape->result;
    const Terms t = terms_of(shape, row);
    const double growth = expm1(t.count * log1p(power_of_two(1 - p->bits))), exact = t.sum + t.rest;
    const double tiny = power_of_two(larger(p->min_exponent + 1 - (p->may_flush ? 0 : p->bits), -1000));
    double allowed = growth * t.size + (1 + growth) * t.count * tiny + (p->may_flush ? t.droppable : 0);
    allowed = allowed * (1 + 0x1p-30) + fabs(exact) * 0x1p-50;
    Judged out = {BYBOUND_RIGHT, t.count, 0, 0};

    const double largest = power_of_two(p->max_exponent) * (2 - power_of_two(1 - p->bits));
    if (isnan(t.special)) return out.outcome = isnan(got) ? BYBOUND_RIGHT : BYBOUND_WRONG_SPECIAL, out;
    if (t.size + allowed > largest || (t.special != 0 && p->may_saturate)) return out.outcome = BYBOUND_FREE, out;
    if (t.special != 0) return out.outcome = got == t.special || isnan(got) ? BYBOUND_RIGHT : BYBOUND_WRONG_SPECIAL, out;

    double low = exact - allowed, high = exact + allowed;
    /* From here the error may be as large as all the terms together, which says next to nothing. */
    if (growth >= 1) out.outcome = BYBOUND_LOOSE;
    if (t.is_small) {
        const double limit = power_of_two(p->bits), negative = t.positive - exact;
        if (t.positive <= limit && negative <= limit) low = high = exact, out.outcome = BYBOUND_RIGHT;
        else if (negative == 0) low = low > limit ? low : limit;
        else if (t.positive == 0) high = high < -limit ? high : -limit;
    }
    if (p->bits > f->fraction_bits + 1 || p->min_exponent < f->min_exponent) { /* it is rounded once more */
        Adder last = {f->fraction_bits + 1, f->min_exponent, f->max_exponent, ROUNDING_DOWN, .overflow = OVERFLOW_BY_ROUNDING};
        low = rounded(&last, low, 0);
        last.rounding = ROUNDING_UP;
        high = rounded(&last, high, 0);
    }
    const double normal = power_of_two(f->min_exponent);
    if (got == 0 && p->may_flush && low < normal && high > -normal) return out;
    if (isnan(got)) return out.outcome = BYBOUND_NAN, out;
    const int is_within = low <= got && got <= high;
    if (isinf(got)) return out.outcome = is_within ? out.outcome : BYBOUND_INFINITE, out;
    if (got != exact) {
        out.used = fabs(got - exact) / at_least((got < exact ? low : high) - exact, 0x1p-600);
        const int may_underflow = fabs(exact) < normal || (p->may_flush && t.droppable) || t.size < tiny / growth;
        out.relative = !may_underflow && isfinite(low - high) ? fabs(got - exact) / t.size : 0;
    }
    return out.outcome = is_within ? out.outcome : BYBOUND_TOO_FAR, out;
}

void judge(const Shape *shape, const Promise *p, int count, const uint32_t *rows, const uint32_t *got, Judged *out) {
    for (int i = 0; i < count; i++, rows += 2 * shape->length + 1) out[i] = judged(shape, p, rows, decoded(&shape->result, got[i]));
}
