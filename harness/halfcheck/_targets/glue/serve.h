/* The executable protocol, for a build that runs under an emulator or on another machine. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../_oracle/c/state.h"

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

static void hc_guard(char *buffer, const int64_t *pages, int64_t count, int64_t size, int access) {
    while (count--) mprotect(buffer + *pages++, size, access);
}

/* It reads a head, the table, where the guard pages are, and the buffer. The buffer goes back. */
static int hc_serve_calls(const hc_entry *entry, FILE *out) {
    enum { SLACK = 1 << 16 };
    struct { int64_t calls, bytes, size, pages, page_size; } head;
    if (!fread(&head, sizeof head, 1, stdin)) return 2;
    int64_t *table = (int64_t *)malloc(40 * head.calls + 8 * head.pages), *pages = table + 5 * head.calls;
    char *buffer = (char *)aligned_alloc(SLACK, (head.bytes / SLACK + 3) * SLACK) + SLACK;
    if (!fread(table, 40 * head.calls + 8 * head.pages, 1, stdin) || !fread(buffer, head.bytes, 1, stdin)) return 2;
    hc_guard(buffer, pages, head.pages, head.page_size, PROT_NONE);
    entry->calls(buffer, table, head.calls, (int)head.size);
    hc_guard(buffer, pages, head.pages, head.page_size, PROT_READ | PROT_WRITE);
    if (out) fwrite(buffer, head.bytes, 1, out);
    return 0;
}

static int hc_serve_cases(const hc_entry *entry, FILE *out) {
    enum { BATCH = 4096 };
    static unsigned char records[BATCH * 3 * 8];
    static uint64_t cases[BATCH * 3], results[BATCH];
    size_t count, size = 0;
    for (int k = 0; k < entry->arity; k++) size += entry->operands[k].size;
    while ((count = fread(records, size, BATCH, stdin))) {
        const unsigned char *next = records;
        memset(cases, 0, count * entry->arity * sizeof *cases);
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < entry->arity; next += entry->operands[k++].size)
                memcpy(&cases[entry->operands[k].row * count + i], next, entry->operands[k].size);
        entry->run(count, cases, results);
        if (out) fwrite(results, (size_t)entry->result_size, count, out);
    }
    return 0;
}

/* Before the name, + announces laid-out calls. ? asks for the floating-point state before and after,
 * in place of the results, and ! does so from an unusual state. After the name, @ sets the rounding. */
static int hc_serve(const hc_entry *entry, char *name) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const int watch = *name == '?' || *name == '!' ? *name++ : 0, is_calls = *name == '+';
    char *mode = strchr(name, '@');
    if (mode) *mode = 0, fesetround(modes[mode[1] - '0']);
    while (entry->name && strcmp(entry->name, name + is_calls)) entry++;
    if (!entry->name) return 2;
    FILE *out = fdopen(hc_results, "wb");
    if (watch == '!') hc_enter_unusual_state();
    unsigned states[2] = {hc_read_state(), 0};
    const int status = (is_calls ? hc_serve_calls : hc_serve_cases)(entry, watch ? 0 : out);
    states[1] = hc_read_state();
    if (watch) fwrite(states, sizeof states, 1, out);
    return status ? status : fclose(out) != 0;
}
