/* Reads jobs, sweeps each one's own model through every entry point, and prints a checksum of the
 * tally. Two machines with the same output judge alike. It follows a family's own source. */
#include <stdio.h>
#include <string.h>

enum { COUNT = 1 << 16 };
static Counts tally;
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
        memset(&tally, 0, sizeof tally);
        for (u64 i = 0; i < 3 * COUNT; i++) cases[i] = random_at(1, i) & low_bits(bits);
        run_model(&job);
        judge_cases(&job, &tally, COUNT, cases, got);

        const u64 major = bits == 16 ? 0x3c7b : 7, first = bits == 16 ? 0 : arity == 1 ? 0x38800000 : 0xf0000000;
        for (u64 i = 0; i < COUNT; i++) cases[i] = major, cases[(arity - 1) * COUNT + i] = first + i;
        int size = run_model(&job);
#if defined(ROUNDING)
        if (arity == 1 && bits == 32) judge_inputs(&job, &tally, first, COUNT, packed, size);
        if (arity == 2) judge_rows(&job, &tally, values, 1, &major, 0, COUNT, packed);
#elif defined(ORDERING)
        judge_pairs(&job, &tally, major, 0, COUNT, packed);
#else
        judge_divisions(&job, &tally, COUNT, cases, got);
        if (bits == 32) judge_numerators(&job, &tally, major, first, COUNT, packed);
#endif

        u64 sum = 0;
        for (size_t i = 0; i < sizeof tally / 8; i++) sum = mix(sum + ((const u64 *)&tally)[i]);
        printf("%llx\n", sum);
    }
    return 0;
}
