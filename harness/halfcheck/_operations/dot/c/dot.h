/* What Python calls; cffi reads this file. A row is the bit patterns of a, then of b, then c. */

typedef struct {
    int fraction_bits, min_exponent, max_exponent;
    uint32_t sign_bit, max_finite, infinity, nan; /* the last two are 0 where there is none */
} Format;

typedef struct {
    int length;
    Format operand, result;
} Shape;

/* One addition of any number of terms. With one term it is a conversion. */
typedef struct {
    int bits, min_exponent, max_exponent;
    enum Rounding rounding, aligned_rounding;
    enum Overflow overflow;
    int aligned_bits; /* 0 if every term is kept whole */
    int flushes;
    int via_float; /* the sum is first rounded to a float, to nearest */
    int aligned_floor; /* the lowest exponent by which terms are aligned; 0 if there is none */
} Adder;

typedef struct {
    /* Each node is its adder's index, its count of terms, and their numbers: the products from
     * 0, then c, then the nodes. The last node is the result. */
    const int32_t *nodes;
    int node_count;
    Adder adders[5];
    int rounds_products;
    Adder product;
    enum Exponents exponents;
    enum Zero zero;
    int flushes_operands, flushes_c;
    uint32_t nan; /* 0 if any will do */
} Machine;

/* The accumulator that is claimed. */
typedef struct {
    int bits, min_exponent, max_exponent;
    int may_flush, may_saturate;
} Promise;

typedef struct {
    enum ByBound outcome;
    int terms;       /* that are not zero */
    double used;     /* the error, as a share of the one allowed */
    double relative; /* and as a share of the sum of the terms' magnitudes */
} Judged;

typedef struct {
    uint64_t seed;
    int min_exponent, max_exponent; /* of the sums in most cases */
    double low[8], high[8];         /* the claimed ranges of operands, if any */
    int ranges;
} Recipe;

typedef struct {
    int misses, rows;
} Misses;

void make_cases(const Shape *, const Recipe *, uint64_t first, int count, uint32_t *rows);
void simulate(const Shape *, const Machine *, int count, const uint32_t *rows, uint32_t *results);
Misses count_misses(const Shape *, const Machine *, int count, const uint32_t *rows,
                    const uint32_t *got, int most);
void judge(const Shape *, const Promise *, int count, const uint32_t *rows, const uint32_t *got,
           Judged *out);
