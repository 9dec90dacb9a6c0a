/* The executable protocol, for a build that runs under an emulator or on another machine. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int arity, result_size;
    void (*run)(uint64_t, const uint64_t *, void *);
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

static int hc_serve(const hc_entry *entry, const char *name) {
    enum { BATCH = 4096 };
    static unsigned char records[BATCH * 3 * 8];
    static uint64_t cases[BATCH * 3], results[BATCH];
    while (entry->name && strcmp(entry->name, name)) entry++;
    if (!entry->name) return 2;
    FILE *out = fdopen(hc_results, "wb");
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
