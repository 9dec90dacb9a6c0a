/* A case is a function of its index and the seed. Baselines depend on every bit of it. */

typedef struct {
    uint64_t state;
} Random;

INLINE uint32_t next(Random *r) {
    uint64_t x = r->state += 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    return (x ^ x >> 27) * 0x94d049bb133111ebull >> 32;
}
INLINE int below(Random *r, int count) { return (int)((uint64_t)next(r) * (uint32_t)count >> 32); }
INLINE int between(Random *r, int low, int high) { return low + below(r, larger(high - low + 1, 1)); }
INLINE int one_in(Random *r, int count) { return below(r, count) == 0; }
INLINE int clamped(int x, int low, int high) { return smaller(larger(x, low), high); }

enum Digits { RANDOM_DIGITS, POWER_OF_TWO, ALL_ONES, TWO_DIGITS };

/* What the terms of one case have in common. */
typedef struct {
    int top;       /* the exponent of the largest terms */
    int gap;       /* all but the `leaders` lie so far below it, */
    int spread;    /* and up to so much further */
    int leaders;
    int sign;      /* 0 or 1; or 2, for random signs */
    int depth;     /* how far below the normal range an operand may lie */
    enum Digits digits;
} Style;

/* Below the normal range, the digits are shifted out. */
INLINE uint32_t number(Random *r, const Format *f, int exponent, enum Digits digits) {
    const uint32_t hidden = 1u << f->fraction_bits, draw = next(r);
    const uint32_t fractions[] = {draw % hidden, 0, hidden - 1, hidden >> 1 >> (draw >> 16) * f->fraction_bits / 65536};
    const int above = clamped(exponent, f->min_exponent - f->fraction_bits, f->max_exponent) - f->min_exponent;
    const uint32_t significand = hidden + fractions[digits];
    const uint32_t code = above < 0 ? significand >> -above : significand + ((uint32_t)above << f->fraction_bits);
    return code < f->max_finite ? code : f->max_finite;
}

INLINE uint32_t signed_as(const Format *f, uint32_t magnitude, int negative) {
    const uint32_t code = magnitude | (negative ? f->sign_bit : 0);
    return code == f->nan ? 0 : code; /* where NaN stands in the place of -0 */
}

INLINE void put_product(Random *r, const Shape *shape, const Style *s, int exponent, uint32_t *a) {
    const Format *f = &shape->operand;
    const int least = f->min_exponent - s->depth;
    exponent = clamped(exponent, 2 * least, 2 * f->max_exponent);
    const int first = between(r, larger(least, exponent - f->max_exponent), smaller(f->max_exponent, exponent - least));
    const uint32_t draw = next(r), negative = s->sign == 2 ? draw & 1 : s->sign, flips = draw >> 1 & 1;
    a[0] = signed_as(f, number(r, f, first, s->digits), negative ^ flips);
    a[shape->length] = signed_as(f, number(r, f, exponent - first, s->digits && draw & 4 ? POWER_OF_TWO : s->digits), flips);
}

static Style style_of(Random *r, const Shape *shape, const Recipe *recipe) {
    static const int spreads[] = {0, 0, 1, 2, 4, 8, 16, 32};
    const Format *f = &shape->operand;
    const int least = 2 * (f->min_exponent - f->fraction_bits), most = 2 * f->max_exponent;
    const int safe = smaller(most, recipe->max_exponent - 35 + __builtin_clz(shape->length));
    Style s;
    s.depth = one_in(r, 6) ? f->fraction_bits : 0;
    s.spread = spreads[below(r, 8)];
    s.digits = one_in(r, 2) ? RANDOM_DIGITS : below(r, 4);
    s.sign = one_in(r, 2) ? 2 : below(r, 2);
    s.leaders = below(r, 3);
    s.gap = !s.leaders ? 0 : between(r, 1, one_in(r, 4) ? 60 : 30);
    switch (below(r, 32)) {
    case 0: s.top = between(r, least, most); break;
    case 1: s.top = recipe->max_exponent - below(r, 6); break;
    case 2:
    case 3: s.top = recipe->min_exponent + between(r, -12, 6); break;
    case 4:
    case 5: s.top = between(r, larger(least, recipe->min_exponent), safe); break;
    default: s.top = smaller(between(r, -4, 4) + (s.gap + s.spread) / 2, safe);
    }
    return s;
}

/* The products that are not zero lie at `first`, and from there in steps, going round. */
static void put_products(Random *r, const Shape *shape, const Style *s, uint32_t *row) {
    static const int most[] = {1, 2, 2, 3, 3, 4, 8, 16, 32};
    const int length = shape->length, kind = below(r, 16);
    const int count = kind < 9 ? smaller(between(r, (most[kind] + 2) / 2, most[kind]), length) : kind < 11 ? between(r, 1, length) : length;
    const int step = count == length || one_in(r, 2) ? 1 : one_in(r, 2) ? 1 << below(r, 6) : between(r, 1, length);
    const int first = one_in(r, 3) ? 0 : below(r, length), cancels = one_in(r, 4);
    int place = first;
    for (int i = 0; i < count; i++) {
        const int exponent = s->top - (i < s->leaders ? 0 : s->gap + below(r, s->spread + 1));
        put_product(r, shape, s, exponent, row + place);
        for (place += step; place >= length;) place -= length;
    }
    const int other = (first + between(r, 1, count) * step) % length;
    if (cancels && other != first) {
        row[other] = signed_as(&shape->operand, row[first] & (shape->operand.sign_bit - 1), row[first] < shape->operand.sign_bit);
        row[length + other] = row[length + first];
    }
}

static uint32_t c_of(Random *r, const Shape *shape, const Recipe *recipe, const Style *s, const uint32_t *row) {
    const Format *f = &shape->result;
    int exponent = s->top - s->gap - below(r, s->spread + 1);
    switch (below(r, 8)) {
    case 0:
    case 1: return 0;
    case 2: exponent = s->top; break;
    case 3: exponent = smaller(s->top + between(r, 1, 30), recipe->max_exponent - 1); break;
    case 4: exponent = s->top - between(r, 1, 30); break;
    case 5: { /* it cancels the products */
        const Adder adder = {f->fraction_bits + 1, f->min_exponent, f->max_exponent, .overflow = OVERFLOW_SATURATE};
        double sum = 0;
        for (int i = 0; i < shape->length; i++) sum -= decoded(&shape->operand, row[i]) * decoded(&shape->operand, row[shape->length + i]);
        return encoded(f, rounded(&adder, sum, 0));
    }
    }
    const int negative = s->sign == 2 ? below(r, 2) : s->sign;
    return signed_as(f, number(r, f, exponent, s->digits), negative);
}

/* Zero times a number, in the places that have no product; or only zeros, if they have signs. */
static void put_zeros(Random *r, const Shape *shape, uint32_t *row, int sign) {
    const Format *f = &shape->operand;
    for (int i = 0; i < shape->length; i++) {
        if (row[i] | row[shape->length + i]) continue;
        const int side = below(r, 2) * shape->length;
        row[side + i] = signed_as(f, 0, sign == 2 ? below(r, 2) : sign);
        row[shape->length - side + i] = below(r, f->max_finite + 1);
    }
}

static void put_special(Random *r, const Shape *shape, uint32_t *row) {
    const int place = one_in(r, 4) ? 2 * shape->length : below(r, 2 * shape->length);
    const Format *f = place == 2 * shape->length ? &shape->result : &shape->operand;
    const uint32_t code = f->infinity && !one_in(r, 3) ? f->infinity : f->nan;
    row[place] = code && one_in(r, 2) ? code | f->sign_bit : code;
}

static void draw_case(Random *r, const Shape *shape, const Recipe *recipe, uint32_t *row) {
    const Style s = style_of(r, shape, recipe);
    const int kind = below(r, 64), length = shape->length;
    if (kind > 1) put_products(r, shape, &s, row);
    row[2 * length] = kind ? c_of(r, shape, recipe, &s, row) : signed_as(&shape->result, 0, below(r, 4) != 0);
    if (kind == 0 || kind > 55) put_zeros(r, shape, row, s.sign);
    for (int i = 0; i < (kind == 2) + 2 * (kind == 3); i++) put_special(r, shape, row);
}

/* Each term alone: as 1, and then c and one product at the edge of the subnormals. */
static int put_lone_term(const Shape *shape, uint64_t index, uint32_t *row) {
    const int length = shape->length;
    if (index > length + 4u) return 0;
    const int place = index <= length ? index : index < length + 3u ? length : 0;
    const Format *f = place == length ? &shape->result : &shape->operand;
    const uint32_t normal = 1u << f->fraction_bits, one = (1 - f->min_exponent) * normal;
    row[place + length] = one;
    if (index > length) row[place + length] = normal >> (index - length + 1) % 2;
    if (place < length) row[place] = index > length ? one - f->min_exponent * normal : one;
    return 1;
}

static void keep_to_ranges(const Shape *shape, const Recipe *recipe, uint32_t *row) {
    for (int i = 0; i <= 2 * shape->length; i++) {
        const double x = decoded(i < 2 * shape->length ? &shape->operand : &shape->result, row[i]);
        int is_claimed = 0;
        for (int k = 0; k < recipe->ranges; k++) is_claimed |= recipe->low[k] <= x && x <= recipe->high[k];
        if (!is_claimed) row[i] = 0;
    }
}

void make_cases(const Shape *shape, const Recipe *recipe, uint64_t first, int count, uint32_t *row) {
    memset(row, 0, sizeof *row * (2 * shape->length + 1) * count);
    for (uint64_t index = first; index < first + count; index++, row += 2 * shape->length + 1) {
        Random r = {recipe->seed};
        const uint64_t start = next(&r);
        r.state += start + (index << 20) * 0x9e3779b97f4a7c15ull;
        if (!put_lone_term(shape, index, row)) draw_case(&r, shape, recipe, row);
        if (recipe->ranges) keep_to_ranges(shape, recipe, row);
    }
}
