/* A softmax of each of m rows of n floats. */
#include <math.h>

static inline void softmax(const float *x, float *y, int m, int n) {
    for (int i = 0; i < m; i++, x += n, y += n) {
        float top = -INFINITY, sum = 0;
        for (int j = 0; j < n; j++) top = x[j] > top ? x[j] : top;
        for (int j = 0; j < n; j++) sum += y[j] = expf(x[j] - top);
        for (int j = 0; j < n; j++) y[j] /= sum;
    }
}
