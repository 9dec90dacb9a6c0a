typedef struct { int unused; } Setup;

/* What the code under test wrote. With a form, y holds decoded values and there are no scales. */
typedef struct {
    const unsigned char *scales;
    const void *y;
    int form;
} Outputs;

void convert_all(const Operation *op, const Rules *rules, u64 count, const u64 *cases, const u64 *got, u64 *values, u64 *codes, u64 *is_plain);
/* Rows of `count` each: the wanted, the lowest and the highest byte, and whether any will do. */
void scales_all(const Operation *op, const Rules *rules, u64 count, const u64 *maxima, u64 *found);

void fill_maxima(const Operation *op, u64 first, u64 count, u64 room, u32 *x);
void judge_maxima(const Job *job, Counts *counts, u64 first, u64 count, Outputs out);
/* Rows of `length` blocks each. `memo` is 1 MiB of zeros at first, and is kept between calls. */
void fill_pairs(const Operation *op, u64 rows, const u64 *maxima, u64 length, unsigned short *x, void *memo);
void judge_pairs(const Job *job, Counts *counts, u64 rows, const u64 *maxima, u64 length, Outputs out, void *memo);
