/* What Python, the host oracle and the device kernels share. cffi reads this file as it is, so
 * it has no directives. A word w in the Rules field f is the constant F_W. */

typedef unsigned long long u64;
typedef long long i64;
typedef unsigned int u32;

enum { SPECIALS_IEEE, SPECIALS_FN, SPECIALS_FNUZ, SPECIALS_NONE, UNSIGNED_INTEGER, SIGNED_INTEGER };

typedef struct {
    int specials, bits, fraction_bits, bias;
    u64 max_finite;
} Format;

enum {
    OP_CONVERT, OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_SQRT, OP_MULADD, OP_NEG, OP_ABS, OP_MIN, OP_MAX,
    OP_EQ, OP_NE, OP_LT, OP_LE, OP_GT, OP_GE, OP_ISNAN, OP_ISINF, OP_ISFINITE, OP_NONZERO,
    OP_QUOTIENT, OP_REMAINDER
};

typedef struct {
    int kind, arity;
    Format source, result;
} Operation;

/* Operands in the order that cases sort in. For a division, a is d and b is n. */
typedef struct {
    u64 a, b, c;
} Case;

enum {
    ROUNDING_NEAREST_EVEN, ROUNDING_NEAREST_AWAY, ROUNDING_TOWARD_ZERO, ROUNDING_UP, ROUNDING_DOWN,
    ROUNDING_ODD, ROUNDING_AWAY, ROUNDING_NEAREST_TOWARD_ZERO, ROUNDING_NEAREST_UP, ROUNDING_SAME
};
enum {
    OVERFLOW_BY_ROUNDING,
    OVERFLOW_SATURATE,
    OVERFLOW_INFINITE,       /* whatever the rounding */
    OVERFLOW_KEEPS_FRACTION, /* only the exponent is clamped */
    OVERFLOW_RUNS_ON,        /* through the NaN codes, up to the last */
    OVERFLOW_WRAPS,          /* the exponent is masked */
    OVERFLOW_SPILLS          /* the exponent is not even masked, and reaches the sign */
};
enum { INFINITY_KEEP, INFINITY_SATURATE, INFINITY_NAN };
/* Which value must be subnormal: the result, the exact one, or one with an unbounded exponent. */
enum { FLUSH_RESULTS_NEVER, FLUSH_RESULTS_ROUNDED, FLUSH_RESULTS_EXACT, FLUSH_RESULTS_UNBOUNDED };
enum {
    NAN_X86, NAN_ARM,
    NAN_SHIFTED,   /* as x86, but a signalling NaN stays one; only for widening */
    NAN_CUDA, NAN_CANONICAL,
    NAN_CUDA_CAST  /* CUDA's float32 NaN, converted; a NaN that stands for overflow keeps its sign */
};
/* What min and max do with a NaN, and with equal operands. */
enum { UNORDERED_PROPAGATE, UNORDERED_IGNORE, UNORDERED_IGNORE_QUIET, UNORDERED_FIRST, UNORDERED_SECOND };
enum { TIE_ORDERED, TIE_FIRST, TIE_SECOND, TIE_EITHER };
enum {
    READING_RIGHT, READING_SUBNORMAL, READING_SUBNORMAL_AND_ZERO, READING_HIDDEN_BIT, READING_HALVED,
    READING_DOUBLED, READING_UNSCALED /* as the float32 subnormal with that fraction */
};
/* What becomes of the carry when rounding up leaves the fraction. */
enum { CARRY_RIGHT, CARRY_DROPPED, CARRY_ORED, CARRY_AVOIDED };
enum {
    ZERO_SIGN_RIGHT,
    ZERO_SIGN_INPUTS,       /* -0 is read as +0 */
    ZERO_SIGN_RESULTS,      /* every zero result is +0 */
    ZERO_SIGN_UNDERFLOWS,   /* every zero from a nonzero value is +0 */
    ZERO_SIGN_VANISHED,     /* as the last, but only below half the smallest subnormal */
    ZERO_SIGN_NAN,          /* -0 is written, in a format where that code is NaN */
    ZERO_SIGN_NAN_UNDERFLOWS
};
enum {
    NAN_BECOMES_NAN,
    NAN_BECOMES_INFINITY,   /* when the top nan_seen_bits of its payload are zero */
    NAN_BECOMES_ROUNDED,    /* its payload is rounded like a number's, and may become zero */
    NAN_BECOMES_CARRIED,    /* as the last, and a carry runs into the sign */
    NAN_BECOMES_SPILLED,    /* as the last, but the sign is ORed in afterwards */
    NAN_BECOMES_FMAX_FMIN,  /* clamped by two calls, of which the first passes on a signalling NaN */
    NAN_BECOMES_FMIN_FMAX,
    NAN_BECOMES_LOW_BITS,   /* it keeps the low end of its nan_seen_bits of payload */
    NAN_BECOMES_LARGEST, NAN_BECOMES_HIGHEST, NAN_BECOMES_LOWEST, NAN_BECOMES_ZERO
};
enum {
    COMPARING_RIGHT, COMPARING_UNSIGNED, COMPARING_SIGNED, COMPARING_SIGN_MAGNITUDE,
    COMPARING_NAN_AS_NUMBER, COMPARING_ZEROS_DIFFER, COMPARING_UNORDERED_FALSE,
    COMPARING_UNORDERED_TRUE
};
/* For which divisors a scheme adds n to the high product: all, those that no word-sized
 * multiplier serves, or those that fail the usual cheap test for one. The search in Hacker's
 * Delight finds the needed ones, and also 2^(bits - 1) + 1, where its own quotient overflows. */
enum { ADDING_NEVER, ADDING_ALWAYS, ADDING_NEEDED, ADDING_SEARCHED, ADDING_CAUTIOUS };
/* A multiplier 2^p / d with no correction: p is the width, or the largest that fits, or one more. */
enum {
    MULTIPLIER_RIGHT, MULTIPLIER_CEILING, MULTIPLIER_FLOOR_PLUS_ONE, MULTIPLIER_FLOOR,
    MULTIPLIER_BELOW, MULTIPLIER_SHIFTED_CEILING, MULTIPLIER_WIDE_FLOOR
};
enum { BY_ONE_RIGHT, BY_ONE_ZERO, BY_ONE_LESS, BY_ONE_HALF };
enum { MOST_NEGATIVE_RIGHT, MOST_NEGATIVE_DIVISOR, MOST_NEGATIVE_NUMERATOR, MOST_NEGATIVE_ZERO };

typedef struct {
    int rounding, overflow, infinity, flush_inputs, flush_results, nan, unordered, tie;
    int subnormal_rounding, reading, zero_sign;
    int top_is_finite;              /* infinity and NaN are read as numbers */
    int carry, underflow_wraps;
    int via_bits, via_min_exponent; /* a first rounding, to nearest, to this precision */
    int unfused;                    /* mulAdd rounds its product */
    int kept_bits, guard_bits;      /* rounding sees this many from the top, or below the unit */
    int subnormal_kept_bits, subnormal_guard_bits;
    u64 zero_below, infinite_from, nan_from; /* magnitudes as float64 patterns; 0 for none */
    int nan_becomes, nan_seen_bits, comparing;
    int sum_overflows, shift_wraps, multiplier, by_one, most_negative, floors;
} Rules;

/* What the fast check of 16-bit pairs needs; see pairs.h. */
typedef struct {
    u32 enabled, dropped_bits, min_exponent, infinity;
    u32 plain_from, plain_to, huge_from;
    u32 claim_above[4], model_above[4], huge[2];
    u32 model_is_exact, slot;
    u32 nan_is_plain, nan_kept, nan_set, canonical_nan[2];
} Screen;

enum { MAX_STEPS = 7, CELLS = 1024, NUMERATORS = 16, MAX_RANGES = 8 };
enum { ALLOW_ANY_NAN, ALLOW_QUIET_NAN, ALLOW_EXACT_NAN };

/* rules[0] is the claim. Each later entry adds one suspected fault, so rules[steps] is the model. */
typedef struct {
    Operation op;
    int steps, allow;
    Rules rules[8];
    u64 canonical_nan[2]; /* the NaNs that stand for all others, if the code has such; else 0 */
    u64 seed, n_ranges, n_low[8], n_high[8];
    Screen screen;
} Job;

enum { NAN_CANONICALIZED, NAN_SIGN_LOST, NAN_PAYLOAD_CHANGED, NAN_SIGNALING_KEPT };
enum {
    SLOT_NONE = -1,
    SLOT_STEP = 0,   /* + step: wrong, with the bits that the model gives */
    SLOT_MISSED = 7, /* + step: the model gives a wrong result that the code does not */
    SLOT_UNEXPLAINED = 14,
    SLOT_FORBIDDEN_NAN = 15, /* + the kind of NaN difference */
    SLOT_PERMITTED_NAN = 19,
    SLOT_UNSPECIFIED = 23,
    SLOTS = 24
};

/* The cases of one slot in one part of the input space. The witness is the lowest. */
typedef struct {
    u64 count, digest;
    u64 first, rest, got, expected; /* the witness: a, then b and c together */
    u64 last;                       /* the highest a */
    u64 least;                      /* divisions: the smallest |n| */
} Cell;

typedef struct {
    u64 checked, divisors, wrong_divisors;
    Cell cells[24576];
    u64 bids[24576], locks[24576]; /* device only: who may replace each cell's witness */
} Tally;
