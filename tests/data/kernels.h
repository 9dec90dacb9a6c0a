/* Kernels in C, on float32. */
#include <assert.h>
#include <math.h>
#include <stdint.h>

static void softmax(const float *x, float *y, int m, int n) {
    for (; m--; x += n, y += n) {
        float top = -INFINITY, sum = 0;
        for (int j = 0; j < n; j++) top = fmaxf(top, x[j]);
        for (int j = 0; j < n; j++) sum += expf(x[j] - top);
        for (int j = 0; j < n; j++) y[j] = expf(x[j] - top) / sum;
    }
}

static void welford_norm(const float *x, const float *w, const float *b, float *y, int n) {
    float mean = 0, squares = 0;
    for (int j = 0; j < n; j++) {
        const float step = x[j] - mean;
        mean += step / (j + 1);
        squares += step * (x[j] - mean);
    }
    for (int j = 0; j < n; j++) y[j] = (x[j] - mean) / sqrtf(squares / n + 1e-5f) * w[j] + b[j];
}

/* Only the first `rows` rows and `terms` terms are done. */
#define MATMUL(name, In, Sum, Out)                                                        \
    static void name(const In *a, const In *b, Out *y, int rows, int terms, int k, int n) { \
        for (int i = 0; i < rows; i++)                                                    \
            for (int j = 0; j < n; j++) {                                                 \
                Sum sum = 0;                                                              \
                for (int l = 0; l < terms; l++) sum += a[i * k + l] * b[l * n + j];       \
                y[i * n + j] = sum;                                                       \
            }                                                                             \
    }
MATMUL(matmul, float, float, float)
MATMUL(matmul_i8, int8_t, int32_t, int32_t)
MATMUL(matmul_i8_in_16_bits, int8_t, int16_t, int32_t)

static void softmax_in_whole_vectors(const float *x, float *y, int m, int n) {
    assert(n % 8 == 0);
    softmax(x, y, m, n);
}

static void softmax_that_writes_on(const float *x, float *y, int m, int n) {
    softmax(x, y, m, n);
    for (int j = n; j % 4; j++) y[(m - 1) * n + j] = 0;
}

static void softmax_that_reads_on(const float *x, float *y, int m, int n) {
    for (int j = n; j % 4; j++) (void)((const volatile float *)x)[(m - 1) * n + j];
    softmax(x, y, m, n);
}
