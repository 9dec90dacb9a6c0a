/* What Python, the host and the device share, after the declarations that Python generates.
 * cffi reads this file as it is, so it has no directives. */

typedef long long i64;
typedef unsigned int u32;

typedef struct {
    int specials, bits, is_signed, subnormals, fraction_bits, bias;
    u64 max_finite, sign_bit;
} Format;

typedef struct {
    int kind, arity, holds_first;
    int lanes; /* of a wide operation, or else 0 */
    Format inputs[3], result;
    Format inner[2]; /* what else the family needs, such as a block's element and scale */
    const void *table; /* of the family's own; only the host may read it */
} Operation;

/* Here and in `inputs`, the operands are in sort order. For a division, a is d and b is n. */
typedef struct {
    u64 a, b, c;
} Case;

typedef struct {
    u64 bits;
    int specified;
    int either_zero; /* if it is a zero, the other zero is right too */
} Answer;

typedef struct {
    u64 checked, groups, wrong_groups;
    Cell cells[CELLS];
    u64 bids[CELLS], worst_bids[CELLS], locks[CELLS]; /* device only: who may replace each cell's witnesses */
    unsigned char is_used[CELLS];                     /* host only, so that most memory is never touched */
} Counts;
