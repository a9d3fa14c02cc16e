/* Multiply two n by n matrices, as a sum of the products of a column and a row. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    float *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
    float *c = calloc(n * n, sizeof *c);
    for (long i = 0; i < n * n; i++)
        a[i] = i % 11, b[i] = i % 3;
    for (long k = 0; k < n; k++)
        for (long j = 0; j < n; j++)
            for (long i = 0; i < n; i++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
    printf("%f\n", c[n + 2]);
}
