/* Factor a symmetric n by n matrix as U'DU, working down its columns. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    double *u = malloc(n * n * sizeof *u);
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            u[i * n + j] = i == j ? 2 * n : 1.0 / (1 + i + j);
    for (long j = 0; j < n; j++)
        for (long i = 0; i <= j; i++) {
            double rest = u[i * n + j];
            for (long k = 0; k < i; k++)
                rest -= u[k * n + i] * u[k * n + j] * u[k * n + k];
            u[i * n + j] = i == j ? rest : rest / u[i * n + i];
        }
    printf("%f\n", u[n * n - 1]);
}
