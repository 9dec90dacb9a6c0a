/* Lines of hexadecimal fields. `fields_of` in lines.py splits a line the same way. */
#include <stdint.h>
#include <string.h>

#include "parser.h"

/* A digit's class is its value plus one. */
enum { OTHER = 0, SPACE = 17, COMMA, END };

static const unsigned char CLASS[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
    ['a'] = 11, 12, 13, 14, 15, 16,
    ['A'] = 11, 12, 13, 14, 15, 16,
    [' '] = SPACE, ['\t'] = SPACE, ['"'] = SPACE,
    [','] = COMMA, [';'] = COMMA, ['|'] = COMMA,
    ['\n'] = END, ['#'] = END,
};

typedef const unsigned char *Place;

static inline int class_at(Place p) { return p[0] == '/' && p[1] == '/' ? END : CLASS[*p]; }

static inline int read_value(Place *place, uint64_t *value, int *letters) {
    Place p = *place;
    if (p[0] == '0' && (p[1] | 32) == 'x') p += 2, *letters = 1;
    Place start = p;
    uint64_t sum = 0, lost = 0;
    for (unsigned digit; (digit = CLASS[*p] - 1u) < 16; p++) {
        lost |= sum >> 60;
        sum = sum << 4 | digit;
        *letters |= digit > 9;
    }
    *place = p;
    *value = sum;
    return p == start || class_at(p) < SPACE ? NOT_HEX : lost ? TOO_WIDE : FINE;
}

/* Leaves the number of fields, or the index of the one with the problem, in `field`. */
static inline int read_line(Parser *parser, Place p, uint64_t *out, uint64_t room) {
    int commas = 0;
    uint64_t length = 0;
    parser->field = 0;
    for (int kind; (kind = class_at(p)) != END;) {
        if (kind >= SPACE) {
            commas += kind == COMMA;
            p++;
            continue;
        }
        int field = parser->field;
        if (field == parser->fields && parser->has_remarks) break;
        if (field && commas > 1) return EMPTY_FIELD;
        if (field == parser->fields) return TOO_MANY;
        Place start = p;
        if (parser->row[field] < 0) {
            while (class_at(p) < SPACE) p++;
        } else {
            uint64_t value;
            int letters = 0, problem = read_value(&p, &value, &letters);
            parser->letters[field] |= letters;
            if (problem) return problem;
            if (value > parser->largest[field]) return TOO_WIDE;
            uint64_t digits = (uint64_t)(p - start) - ((start[1] | 32) == 'x' && p - start > 2 ? 2 : 0);
            if (parser->digits[field] && digits != parser->digits[field]) return WRONG_WIDTH;
            parser->two_digits[field] |= digits == 2;
            out[parser->row[field] * room] = value;
        }
        length = (uint64_t)(p - start);
        commas = 0;
        parser->field++;
    }
    if (!parser->field) return FINE;
    if (length < parser->shortest) parser->shortest = length;
    return parser->field < parser->fields ? TOO_FEW : FINE;
}

uint64_t parse(Parser *parser, const char *text, uint64_t size, uint64_t *out, uint64_t room) {
    uint64_t count = 0;
    for (const char *end = text + size, *stop; text < end && count < room; text = stop + 1) {
        stop = memchr(text, '\n', (size_t)(end - text));
        parser->problem = stop - text > MAX_LINE ? TOO_LONG : read_line(parser, (Place)text, out + count, room);
        if (parser->problem) break;
        if (parser->field) out[parser->values * room + count++] = parser->line;
        parser->line++;
    }
    return count;
}
