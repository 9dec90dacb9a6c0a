/* What Python calls. cffi reads this file as it is. */

enum { MAX_LINE = 4096, MAX_FIELDS = 32, MAX_VALUES = 5 };
enum { FINE, TOO_LONG, NOT_HEX, TOO_WIDE, EMPTY_FIELD, TOO_FEW, TOO_MANY, WRONG_WIDTH };

typedef struct {
    int fields, values;           /* on each line, and of those, how many are read */
    int has_remarks;              /* may a line go on after them? */
    int row[MAX_FIELDS];          /* where each field goes; -1 for nowhere */
    uint64_t largest[MAX_FIELDS];
    uint64_t digits[MAX_FIELDS];  /* how many each value must be written with; 0 for any */
    int two_digits[MAX_FIELDS];   /* has it ever been written with two, as flags are? */
    int letters[MAX_FIELDS];      /* has it ever had a digit above 9, or 0x? */
    uint64_t line;                /* the number of the line that comes next, or that failed */
    uint64_t shortest;            /* the least length of a line's last field so far */
    int problem, field;
} Parser;

/* `text` ends with a newline. `out` has a row of `room` words for each value, and one more for
 * the line numbers. Stops at the first problem. Returns how many cases were written. */
uint64_t parse(Parser *parser, const char *text, uint64_t size, uint64_t *out, uint64_t room);
