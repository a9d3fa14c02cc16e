/* Multiply a vector by an n by n matrix, and the result by its transpose, several times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    float *m = malloc(n * n * sizeof *m), *v = calloc(n, sizeof *v), *w = calloc(n, sizeof *w);
    for (long i = 0; i < n * n; i++)
        m[i] = (i & 3) / (2.0f * n);
    for (long times = atol(argv[2]); times; times--) {
        for (long i = 0; i < n; i++) {
            float sum = 1;
            for (long j = 0; j < n; j++)
                sum += m[i * n + j] * v[j];
            w[i] = sum;
        }
        for (long j = 0; j < n; j++) {
            float sum = 1;
            for (long i = 0; i < n; i++)
                sum += m[i * n + j] * w[i];
            v[j] = sum;
        }
    }
    printf("%f\n", v[1]);
}
