/* The executable protocol, for a build that runs under an emulator or on another machine. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int arity, result_size;
    void (*run)(uint64_t, const uint64_t *, void *);
    void (*calls)(char *, const int64_t *, uint64_t, int); /* of array code */
    struct {
        size_t size, row;
    } operands[3]; /* in call order */
} hc_entry;

static int hc_results = -1;

/* Before any constructor of the user's can print among the results. */
__attribute__((constructor(101))) static void hc_reserve_stdout(void) {
    hc_results = dup(1);
    dup2(2, 1);
}

/* The number of calls, the size of the buffer and the lanes' bits; the table; the buffer. It goes back. */
static int hc_serve_calls(const hc_entry *entry, FILE *out) {
    enum { SLACK = 1 << 16 };
    int64_t head[3];
    if (!fread(head, sizeof head, 1, stdin)) return 2;
    int64_t *table = (int64_t *)malloc(40 * head[0]);
    char *buffer = (char *)aligned_alloc(256, head[1] + 2 * SLACK) + SLACK;
    if (!fread(table, 40 * head[0], 1, stdin) || !fread(buffer, head[1], 1, stdin)) return 2;
    entry->calls(buffer, table, head[0], (int)head[2]);
    fwrite(buffer, head[1], 1, out);
    return fclose(out) != 0;
}

static int hc_serve(const hc_entry *entry, char *name, int is_calls) {
    enum { BATCH = 4096 };
    static unsigned char records[BATCH * 3 * 8];
    static uint64_t cases[BATCH * 3], results[BATCH];
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    char *mode = strchr(name, '@');
    if (mode) *mode = 0, fesetround(modes[mode[1] - '0']);
    while (entry->name && strcmp(entry->name, name + is_calls)) entry++;
    if (!entry->name) return 2;
    FILE *out = fdopen(hc_results, "wb");
    if (is_calls) return hc_serve_calls(entry, out);
    size_t count, size = 0;
    for (int k = 0; k < entry->arity; k++) size += entry->operands[k].size;
    while ((count = fread(records, size, BATCH, stdin))) {
        const unsigned char *next = records;
        memset(cases, 0, count * entry->arity * sizeof *cases);
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < entry->arity; next += entry->operands[k++].size)
                memcpy(&cases[entry->operands[k].row * count + i], next, entry->operands[k].size);
        entry->run(count, cases, results);
        fwrite(results, (size_t)entry->result_size, count, out);
    }
    return fclose(out) != 0;
}
