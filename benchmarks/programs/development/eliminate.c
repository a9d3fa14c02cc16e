/* Gaussian elimination on an n by n matrix, with a search down each column for its pivot. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    double *m = malloc(n * n * sizeof *m);
    uint64_t state = 13;
    for (long i = 0; i < n * n; i++)
        m[i] = next_random(&state) % 1000 + 1;
    for (long k = 0; k < n; k++) {
        long pivot = k;
        for (long i = k + 1; i < n; i++)
            if (m[i * n + k] * m[i * n + k] > m[pivot * n + k] * m[pivot * n + k])
                pivot = i;
        for (long j = k; j < n; j++) {
            double was = m[k * n + j];
            m[k * n + j] = m[pivot * n + j], m[pivot * n + j] = was;
        }
        for (long i = k + 1; i < n; i++) {
            double factor = m[i * n + k] / m[k * n + k];
            for (long j = k; j < n; j++)
                m[i * n + j] -= factor * m[k * n + j];
        }
    }
    printf("%f\n", m[n * n - 1]);
}
