/* Multiply two n by n matrices, compiled so that every variable is kept in memory. */
#pragma GCC optimize("O0")
#include "../common.h"

int main(int argc, char **argv)
{
    int n = atoi(argv[1]);
    double *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
    double *c = calloc(n * n, sizeof *c);
    for (int i = 0; i < n * n; i++)
        a[i] = i % 7, b[i] = i % 5;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
    printf("%f\n", c[n + 1]);
}
