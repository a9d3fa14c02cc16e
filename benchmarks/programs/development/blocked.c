/* Multiply two n by n matrices in square blocks, with the inner loop along rows. */
#include "../common.h"

#define BLOCK(i, from) for (long i = from; i < from + side && i < n; i++)

int main(int argc, char **argv)
{
    long n = atol(argv[1]), side = atol(argv[2]);
    double *a = malloc(n * n * 8), *b = malloc(n * n * 8), *c = calloc(n * n, 8);
    for (long i = 0; i < n * n; i++)
        a[i] = i % 7, b[i] = i % 11;
    for (long k0 = 0; k0 < n; k0 += side)
        for (long j0 = 0; j0 < n; j0 += side)
            for (long i = 0; i < n; i++)
                BLOCK(k, k0) {
                    double factor = a[i * n + k];
                    BLOCK(j, j0)
                        c[i * n + j] += factor * b[k * n + j];
                }
    printf("%f\n", c[n * n / 3]);
}
