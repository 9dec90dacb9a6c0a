/* Reads jobs, sweeps each one's own model through every entry point, and prints a checksum of the
 * counts. Two machines with the same output judge alike. It follows an oracle's own source. */
#include <stdio.h>
#include <string.h>

enum { COUNT = 1 << 16 };
static Counts counts;
static float values[COUNT];
static u64 cases[3 * COUNT], got[COUNT];
static unsigned char packed[8 * COUNT];
static _Bool specified[COUNT];

static int run_model(const Job *job) {
    int size = (job->op.result.bits + 7) / 8;
    compute_all(&job->op, &job->rules[job->steps], COUNT, cases, got, specified);
    for (int i = 0; i < COUNT; i++) {
        got[i] ^= i % 1001 == 0;
        memcpy(packed + i * size, &got[i], (size_t)size);
    }
    return size;
}

int main(void) {
    for (Job job; fread(&job, sizeof job, 1, stdin) && fread(values, sizeof values, 1, stdin);) {
        const int bits = job.op.inputs[0].bits, arity = job.op.arity;
        memset(&counts, 0, sizeof counts);
        for (u64 i = 0; i < 3 * COUNT; i++) cases[i] = random_at(1, i) & low_bits(bits);
        run_model(&job);
        judge_cases(&job, &counts, COUNT, cases, got);

        const u64 major = bits == 16 ? 0x3c7b : 7, first = bits == 16 ? 0 : arity == 1 ? 0x38800000 : 0xf0000000;
        for (u64 i = 0; i < COUNT; i++) cases[i] = major, cases[(arity - 1) * COUNT + i] = first + i;
        int size = run_model(&job);
#if defined(ARITHMETIC)
        if (arity == 1 && bits == 32) judge_inputs(&job, &counts, first, COUNT, packed, size);
        if (arity == 2) judge_rows(&job, &counts, values, 1, &major, 0, COUNT, packed);
#elif defined(COMPARE)
        judge_pairs(&job, &counts, major, 0, COUNT, packed);
#else
        judge_divisions(&job, &counts, COUNT, cases, got);
        if (bits == 32) judge_numerators(&job, &counts, major, first, COUNT, packed);
#endif

        u64 sum = 0;
        for (size_t i = 0; i < sizeof counts / 8; i++) sum = mix(sum + ((const u64 *)&counts)[i]);
        printf("%llx\n", sum);
    }
    return 0;
}
