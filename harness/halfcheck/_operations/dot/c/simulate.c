/* A model's results. `reference.py` is the same in exact arithmetic. */

/* The nearest double to the sum, by Shewchuk's parts that do not overlap. It spoils `terms`. */
static double exact_sum(double *terms, int count, double *rest) {
    double *parts = terms; /* ascending, and never more than the terms that were read */
    int size = 0;
    for (int i = 0; i < count; i++) {
        double x = terms[i], low;
        int kept = 0;
        for (int k = 0; k < size; k++) {
            x = two_sum(x, parts[k], &low);
            if (low != 0) parts[kept++] = low;
        }
        parts[kept] = x;
        size = kept + 1;
    }
    double sum = parts[--size];
    for (*rest = 0; size && *rest == 0;) sum = two_sum(sum, parts[--size], rest);
    const double other = sum + 2 * *rest;
    if (size && *rest != 0 && other - sum == 2 * *rest && (parts[size - 1] < 0) == (*rest < 0)) { /* no tie after all */
        *rest = -*rest;
        return other;
    }
    return sum;
}

INLINE double aligned_sum(const Adder *adder, const double *terms, int count, int top, double *rest) {
    if (adder->aligned_floor) top = larger(top, adder->aligned_floor);
    const double up = power_of_two(adder->aligned_bits - top), down = power_of_two(top - adder->aligned_bits);
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        const int negative = terms[i] < 0;
        const int64_t units = whole(fabs(terms[i]) * up, negative, adder->aligned_rounding);
        total += negative ? -units : units;
    }
    const double sum = (double)total;
    *rest = (double)(total - (int64_t)sum);
    return sum * down;
}

typedef struct {
    double value;
    int exponent; /* by which it is aligned */
} Term;

INLINE double added(const Adder *adder, const Term *all, const int32_t *numbers, int count, int with_zero, double *terms) {
    double plain = with_zero ? 0.0 : -0.0, rest = 0;
    int top = -1000, kept = 0, any_minus = 0;
    for (int i = 0; i < count; i++) {
        const Term term = all[numbers[i]];
        plain += term.value;
        any_minus |= signbit(term.value) != 0;
        top = larger(top, term.value != 0 ? term.exponent : -1000);
        terms[kept] = term.value;
        kept += term.value != 0;
    }
    if (!isfinite(plain)) return plain;
    double sum = plain;
    if (kept && adder->aligned_bits) sum = aligned_sum(adder, terms, kept, top, &rest);
    else if (kept == 2) sum = two_sum(terms[0], terms[1], &rest);
    else if (kept > 2) sum = exact_sum(terms, kept, &rest);
    if (sum == 0 && adder->rounding == ROUNDING_DOWN) return any_minus ? -0.0 : 0.0;
    return rounded(adder, sum, rest);
}

INLINE double operand(const Format *f, uint32_t code, int flushes) {
    const double x = decoded(f, code);
    return flushes && is_subnormal(f, x) ? copysign(0, x) : x;
}

static uint32_t result_of(const Shape *shape, const Machine *m, const uint32_t *row) {
    const int length = shape->length, floor = m->exponents == EXPONENTS_OPERANDS ? shape->operand.min_exponent : -1000;
    Term all[length + 1 + m->node_count];
    double scratch[length + 1];
    for (int i = 0; i < length; i++) {
        all[i] = (Term){0, 0};
        if (!(row[i] | row[length + i])) continue;
        const double a = operand(&shape->operand, row[i], m->flushes_operands);
        const double b = operand(&shape->operand, row[length + i], m->flushes_operands);
        all[i].value = m->rounds_products ? rounded(&m->product, a * b, 0) : a * b;
        all[i].exponent = m->exponents == EXPONENTS_PRODUCT || m->rounds_products
                              ? exponent_of(all[i].value)
                              : larger(exponent_of(a), floor) + larger(exponent_of(b), floor);
    }
    double sum = operand(&shape->result, row[2 * length], m->flushes_c);
    all[length] = (Term){sum, larger(exponent_of(sum), shape->result.min_exponent)};
    const int32_t *node = m->nodes;
    for (int i = 0; i < m->node_count; i++, node += 2 + node[1]) {
        const Adder *adder = &m->adders[node[0]];
        const int is_start = node[1 + node[1]] < length; /* the terms ascend */
        sum = added(adder, all, node + 2, node[1], is_start && m->zero == ZERO_STARTS_POSITIVE, scratch);
        all[length + 1 + i] = (Term){sum, larger(exponent_of(sum), adder->min_exponent)};
    }
    if (isnan(sum) && m->nan) return m->nan;
    return encoded(&shape->result, sum == 0 && m->zero == ZERO_POSITIVE ? 0.0 : sum);
}

void simulate(const Shape *shape, const Machine *m, int count, const uint32_t *rows, uint32_t *results) {
    for (int i = 0; i < count; i++, rows += 2 * shape->length + 1) results[i] = result_of(shape, m, rows);
}

/* It stops at the first beyond `most`. */
Misses count_misses(const Shape *shape, const Machine *m, int count, const uint32_t *rows, const uint32_t *got, int most) {
    int misses = 0, i = 0;
    for (; i < count && misses <= most; i++, rows += 2 * shape->length + 1) {
        const uint32_t wanted = result_of(shape, m, rows);
        const int both_nan = isnan(decoded(&shape->result, wanted)) && isnan(decoded(&shape->result, got[i]));
        misses += wanted != got[i] && !(both_nan && !m->nan);
    }
    return (Misses){misses, i};
}
